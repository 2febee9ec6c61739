use anyhow::Result;
use serde_json::json;

use super::Common;
use crate::provider::topology;

/// List the exercises and topologies that come with labctl
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl list")]
pub struct Args {}

impl Args {
    pub fn run(self, common: &Common) -> Result<()> {
        let exercises = crate::load::shipped_names()
            .into_iter()
            .map(crate::load::exercise)
            .collect::<Result<Vec<_>>>()?;
        let topologies = topology::SHIPPED.map(|(name, _)| name);
        let listed: Vec<_> = exercises
            .iter()
            .map(|it| json!({"name": it.name, "steps": it.steps.len(), "title": it.title}))
            .collect();
        common.print(json!({"exercises": listed, "topologies": topologies}), |page| {
            let rows =
                exercises.iter().map(|it| [it.name.clone(), it.steps.len().to_string(), it.title.clone()]);
            page.table(&["EXERCISE", "STEPS", "ABOUT"], rows);
            page.gap();
            page.paragraph(&format!("Topologies: {}", topologies.join(", ")));
        })
    }
}
