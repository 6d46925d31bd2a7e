use std::str::FromStr;

use axum::extract::{FromRequest, Request};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::http::small_body;
use crate::model::Invalid;
use crate::{Error, Result};

/// A form, from the query of a GET or the body of a POST. A field that was left blank counts as absent.
///
/// It does not check where the form comes from: the `Caller` extractor does.
pub struct Form<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Form<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let sent = match request.method().is_safe() {
            true => request.uri().query().unwrap_or_default().to_owned().into(),
            false => small_body(request).await?,
        };
        let filled = form_urlencoded::parse(&sent).filter(|(_, value)| !value.is_empty());
        let filled = form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish();
        serde_html_form::from_str(&filled).map(Self).map_err(|error| Error::invalid(error.to_string()))
    }
}

/// The values of a field that holds several, between commas or on lines of their own.
pub fn list<T: FromStr<Err = Invalid>>(field: &str) -> Result<Vec<T>, Invalid> {
    field.split([',', '\n']).map(str::trim).filter(|value| !value.is_empty()).map(str::parse).collect()
}
