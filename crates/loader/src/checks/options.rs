use std::collections::HashSet;

use crate::Manifest;

/// The keys that `${user_config.KEY}` can name: everywhere, or only in the server of one channel.
pub(crate) struct DeclaredOptions<'a>(HashSet<(Option<&'a str>, &'a str)>);

impl<'a> DeclaredOptions<'a> {
    pub(crate) fn of(manifest: &'a Manifest) -> Self {
        let everywhere = manifest.user_config.iter().map(|option| (None, option.key.as_str()));
        let in_channels = manifest.channels.iter().flat_map(|channel| {
            channel.user_config.iter().map(|option| (Some(channel.server.as_str()), option.key.as_str()))
        });
        Self(everywhere.chain(in_channels).collect())
    }

    pub(crate) fn has(&self, server: Option<&str>, key: &str) -> bool {
        self.0.contains(&(None, key)) || self.0.contains(&(server, key))
    }
}
