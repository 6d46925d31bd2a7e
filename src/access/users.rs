use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{PgConnection, query_as, query_scalar};
use utoipa::ToSchema;

use super::audit::Event;
use super::{Access, Caller};
use crate::model::{Label, Page, Paging, UserKind, UserName};
use crate::store::Topic;
use crate::{Code, Error, Result};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct User {
    #[serde(skip)]
    pub id: i64,
    pub name: UserName,
    pub kind: UserKind,
    pub site_admin: bool,
    pub groups: Vec<String>,
    pub disabled: bool,
    /// The identity provider no longer vouches for them. Signing in again lifts this.
    pub suspended: bool,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub name: UserName,
    pub kind: UserKind,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserPatch {
    pub disabled: Option<bool>,
    pub site_admin: Option<bool>,
    /// For someone who signs in through a provider, its next answer replaces these.
    pub groups: Option<Vec<Label>>,
}

/// Stores a user, and records that `actor` made them.
pub async fn insert_user(db: &mut PgConnection, actor: &Caller, new: &NewUser, site_admin: bool) -> Result<User> {
    let user = query_as!(
        User,
        "INSERT INTO users (name, kind, site_admin) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING *",
        new.name.as_str(),
        new.kind as _,
        site_admin
    );
    let taken = || Code::NameTaken.because(format!("there is already a user named {}", new.name));
    let user = user.fetch_optional(&mut *db).await?.ok_or_else(taken)?;
    let details = json!({ "kind": new.kind, "site_admin": site_admin });
    Event::new("user.created", &new.name).details(details).record(db, actor).await?;
    Ok(user)
}

impl Access {
    pub async fn create_user(&self, caller: &Caller, new: NewUser) -> Result<User> {
        caller.require_site_admin()?;
        let mut change = self.store.begin().await?;
        let user = insert_user(&mut change, caller, &new, false).await?;
        change.commit().await?;
        Ok(user)
    }

    pub async fn users(&self, caller: &Caller, paging: Paging) -> Result<Page<User>> {
        caller.require_site_admin()?;
        let users =
            query_as!(User, "SELECT * FROM users ORDER BY name LIMIT $1 OFFSET $2", paging.rows(), paging.offset());
        Ok(paging.by_offset(users.fetch_all(&self.store.pool).await?))
    }

    /// Oneself, or anyone for a site admin.
    pub async fn user(&self, caller: &Caller, name: &UserName) -> Result<User> {
        if caller.account()?.name != *name {
            caller.require_site_admin()?;
        }
        let user = query_as!(User, "SELECT * FROM users WHERE name = $1", name.as_str());
        user.fetch_optional(&self.store.pool).await?.ok_or_else(|| no_user(name))
    }

    pub async fn update_user(&self, caller: &Caller, name: &UserName, patch: UserPatch) -> Result<User> {
        caller.require_site_admin()?;
        let mut change = self.store.begin().await?;
        change.lock(Topic::Access).await?;
        let user = query_as!(
            User,
            "UPDATE users
             SET disabled = coalesce($2, disabled), site_admin = coalesce($3, site_admin), groups = coalesce($4, groups)
             WHERE name = $1 RETURNING *",
            name.as_str(),
            patch.disabled,
            patch.site_admin,
            patch.groups.as_deref() as _
        );
        let user = user.fetch_optional(&mut *change).await?.ok_or_else(|| no_user(name))?;
        let admin_remains = query_scalar!(
            r#"SELECT EXISTS (SELECT FROM users WHERE site_admin AND NOT disabled AND NOT suspended) AS "a!""#
        );
        if !admin_remains.fetch_one(&mut *change).await? {
            return Err(Code::WrongState.because(format!("{name} is the last site admin; appoint another first")));
        }
        Event::new("user.updated", name).details(&patch).record(&mut change, caller).await?;
        change.commit().await?;
        Ok(user)
    }
}

pub(super) fn no_user(name: &UserName) -> Error {
    Error::not_found(format_args!("user named {name}"))
}
