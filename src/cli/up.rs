use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Common, lifecycle, status, trust, up_flags::UpFlags};
use crate::{
    base::error::Failure,
    lab::{Lab, Stage, State},
    model::{Phase, exercise::Exercise},
    store::Folder,
    ui::terminal,
};

/// Bring a lab up, or resume one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl up --topology pair")]
pub struct Args {
    #[command(flatten)]
    flags: UpFlags,
    /// Stop after this phase of an ssh topology, to do the rest by hand
    #[arg(long, value_name = "PHASE", conflicts_with_all = ["kubeconfig", "adopt"], value_parser = phase())]
    until: Option<Phase>,
}

fn phase() -> impl TypedValueParser<Value = Phase> {
    PossibleValuesParser::new(Phase::ALL.map(Phase::name)).try_map(|name| name.parse::<Phase>())
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let folder = common.folder()?;
        let lock = (!common.dry_run).then(|| folder.lock()).transpose()?;
        let (state, is_new, earlier) = match State::of(&folder)? {
            Some(state) if state.stage != Stage::Down => {
                (self.flags.resumed_state(state, &folder, common)?, false, None)
            }
            earlier => (self.flags.new_state(common)?, true, earlier),
        };
        if self.until.is_some() && !state.site.abilities().phases {
            bail!(
                Failure::usage("only an ssh topology has phases")
                    .hint("add `--topology`, or leave out `--until`")
            );
        }
        let (exercise, _) = common.exercise(&state)?;
        if common.trust && !common.dry_run {
            trust::require(&exercise, &state.site, common).await?;
        }
        let until = self.until.unwrap_or(Phase::Ready);
        let mut lab = match lock {
            None => return common.print_plan(&plan(&folder, state, &exercise, until, common).await?),
            Some(lock) if is_new => Lab::create(folder, state, lock)?,
            Some(lock) => Lab::resume(folder, state, lock)?,
        };
        if let Err(error) = lifecycle::bring_up(&mut lab, &exercise, until, common).await {
            if let Some(earlier) = earlier.filter(|_| lab.state.stage == Stage::Down) {
                lab.give_way_to(&earlier).unwrap_or_else(|error| terminal::warn(format!("{error:#}")));
            }
            return Err(error);
        }
        status::print(&lab, common, None)?;
        terminal::hint(match lab.state.stage {
            Stage::Ready => format!("{} runs a step of the exercise", lab.folder.command("step next")),
            _ => format!(
                "{} finishes the cluster; if you build it yourself, use {}",
                lab.folder.command("up"),
                lab.folder.command("up --adopt")
            ),
        });
        Ok(())
    }
}

pub async fn plan(
    folder: &Folder,
    state: State,
    exercise: &Exercise,
    until: Phase,
    common: &Common,
) -> Result<Vec<String>> {
    let mut lab = Lab::imagined(folder.clone(), state);
    let abilities = lab.state.site.abilities();
    // With no tunnel to set up first, a borrowed cluster can be asked already.
    if abilities.borrowed && !abilities.login && lab.state.stage != Stage::Ready {
        lifecycle::admit(&mut lab, exercise, common).await?;
    }
    Ok(lab.provider(common.offline)?.plan_up(until).await?.lines())
}
