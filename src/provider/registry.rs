//! Turns the one list of providers into the enums that name them.

macro_rules! providers {
    (
        in_topologies { $($(#[$doc:meta])* $kind:ident($site:ty),)* }
        others { $($other:ident($other_site:ty),)* }
    ) => {
        /// What `up` was asked for. It is part of the stored state.
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Site {
            $($kind($site),)*
            $($other($other_site),)*
        }

        impl Site {
            fn blueprint(&self) -> &dyn blueprint::Blueprint {
                match self {
                    $(Self::$kind(site) => site,)*
                    $(Self::$other(site) => site,)*
                }
            }

            fn blueprint_mut(&mut self) -> &mut dyn blueprint::Blueprint {
                match self {
                    $(Self::$kind(site) => site,)*
                    $(Self::$other(site) => site,)*
                }
            }
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum ProviderKind {
            $($(#[$doc])* $kind,)*
        }

        impl ProviderKind {
            fn rules(self) -> blueprint::Rules {
                match self {
                    $(Self::$kind => <$site as blueprint::FromTopology>::check,)*
                }
            }

            fn site(self, recipe: blueprint::Recipe, wishes: &Wishes) -> anyhow::Result<Site> {
                match self {
                    $(Self::$kind => blueprint::FromTopology::new(recipe, wishes).map(Site::$kind),)*
                }
            }
        }
    };
}
pub(super) use providers;
