//! Carries out a plan, whole or not at all: under the agent's lock, with a journal on disk, and
//! checked against what the agent then says.

mod execute;
mod journal;
mod lock;
mod settle;

use std::time::Duration;

use amux_model::{Error, ErrorCode, ErrorKind, InstalledPlugin, Result};
use tokio::sync::RwLock;

use self::journal::{Change, Entry, Journal};
use self::lock::Lock;
use crate::host::Host;
use crate::plan::Plan;
use crate::state::{self, Observed, State};
use crate::target::{Installed, Step, Target};

const LOCK_TIMEOUT: Duration = Duration::from_mins(15);
/// How long a command that only reads waits for a change in progress, before it reads what is there.
const READERS_PATIENCE: Duration = Duration::from_secs(10);

/// Each change of this process holds this for reading, so a writer waits for them all.
static IN_PROGRESS: RwLock<()> = RwLock::const_new(());

/// One change in progress.
struct Transaction<'a> {
    target: &'a Target,
    lock: &'a Lock,
    change: &'a Change,
    journal: Journal,
    /// Whether it is being finished or undone, which an interrupt must not stop.
    is_settling: bool,
    /// Whether another process began it.
    is_resumed: bool,
    /// The end of the last command's output, which may tell why it did nothing.
    last_words: String,
}

/// Makes the change, and gives the plugin as the agent now has it, or nothing once it is gone.
///
/// If a step fails, or the agent's state is not the plan's goal, the steps are taken back. If this
/// future is dropped, [`recover`] does that.
pub async fn apply(plan: Plan) -> Result<Option<InstalledPlugin>> {
    let target = &plan.target;
    let lock = Lock::take(target, LOCK_TIMEOUT).await?;
    let _in_progress = IN_PROGRESS.read().await;
    settle_abandoned(target, &lock).await?;
    let is_needed = is_still_needed(&plan).await?;
    let change = Change {
        project: target.host.project.clone(),
        goal: plan.goal.clone(),
        before: plan.before.clone(),
        steps: if is_needed { plan.steps.clone() } else { Vec::new() },
        refills_folder: is_needed && plan.refills_folder,
        record: plan.record.clone(),
    };
    let mut transaction =
        Transaction::new(target, &lock, &change, Journal::begin(target, &change)?);
    let error = match transaction.reach_goal(0).await {
        Ok(found) => {
            let found =
                transaction.commit(found)?.map(|found| state::described(target, found).plugin);
            return Ok(found.map(|plugin| InstalledPlugin { warnings: plan.warnings, ..plugin }));
        }
        // A file of the agent's that cannot be written is no fault of amux's.
        Err(error) if error.code == ErrorCode::Internal => error.with_code(ErrorCode::PluginError),
        Err(error) => error,
    };
    let was_cut_short = error.kind == ErrorKind::Interrupted || error.code == ErrorCode::Timeout;
    match if was_cut_short { transaction.settle().await } else { transaction.undo().await } {
        Ok(()) => Err(error),
        Err(fault) => Err(error.reworded(|message| format!("{message}\nNot undone: {fault}"))),
    }
}

/// Finishes or undoes a change to this agent that was cut short, if there is one.
pub async fn recover(target: &Target) -> Result<()> {
    if !Journal::path(target).exists() {
        return Ok(());
    }
    match Lock::take(target, READERS_PATIENCE).await {
        Ok(lock) => {
            let _in_progress = IN_PROGRESS.read().await;
            settle_abandoned(target, &lock).await
        }
        // The change is still going on.
        Err(error) if error.code == ErrorCode::Timeout => Ok(()),
        Err(error) => Err(error),
    }
}

/// Stops the commands that are running, and returns once every change in progress is finished or
/// undone. No command runs after that, so it is for a program that is about to exit.
pub async fn interrupt() {
    let (settled, ()) =
        tokio::join!(biased; IN_PROGRESS.write(), amux_fetch::process::interrupt_children());
    // No further change may begin.
    std::mem::forget(settled);
}

async fn settle_abandoned(target: &Target, lock: &Lock) -> Result<()> {
    let Some((change, journal)) = Journal::resume(target)? else { return Ok(()) };
    let host = Host { project: change.project.clone(), ..target.host.clone() };
    let target = &Target { facts: target.adapter.facts(&host), host, ..target.clone() };
    let transaction =
        Transaction { is_resumed: true, ..Transaction::new(target, lock, &change, journal) };
    transaction.settle().await.map_err(|error| {
        let (id, journal) = (&change.goal.id, Journal::path(target));
        error.context(format_args!(
            "An earlier change to {id} was cut short, and {} cannot be settled",
            journal.display()
        ))
    })
}

/// A plan is made before the lock is taken, and the user may think it over for a long time. It
/// holds only if what it replaces is as it was then. It is not needed if another has done its work.
async fn is_still_needed(plan: &Plan) -> Result<bool> {
    let (target, goal) = (&plan.target, &plan.goal);
    let now = goal.read(target).await?;
    let is_unchanged = |folder: &&std::path::PathBuf| {
        state::changes_in(target, now.as_ref(), folder)
            .is_ok_and(|it| it.is_some_and(|it| it.is_empty()))
    };
    // An agent that shares its skill folder may have removed the links, but not this one's copy.
    let is_copy_left = now.is_none()
        && goal.state == State::Absent
        && plan.steps.iter().any(|step| matches!(step, Step::Remove(path) if path.exists()))
        && !plan.steps.iter().any(|step| matches!(step, Step::Run(_)));
    if (is_copy_left || now.as_ref().map(Observed::of) == plan.before)
        && plan.unchanged_folders.iter().all(|it| is_unchanged(&it))
    {
        return Ok(true);
    }
    let is_done =
        match (&goal.state, now.as_ref().and_then(|now| now.copy.as_ref()), &plan.resolved) {
            (State::Absent, ..) => true,
            _ if plan.switches_to.is_some() => true,
            (_, Some(copy), Some(resolved)) => resolved.digest.as_ref() == Some(&copy.digest),
            // An agent may update all of a marketplace's plugins when it is asked for one.
            (State::Present { version, .. }, ..) => {
                version.is_some() && plan.before.is_some() && plan.refills_folder
            }
        };
    if is_done && goal.shortfall(now.as_ref()).is_none() {
        return Ok(false);
    }
    let message =
        format!("{} has changed since this was planned, so it was left alone; try again", goal.id);
    Err(Error::plugin(message).with_kind(ErrorKind::Conflict).recoverable())
}

impl<'a> Transaction<'a> {
    fn new(target: &'a Target, lock: &'a Lock, change: &'a Change, journal: Journal) -> Self {
        Self {
            target,
            lock,
            change,
            journal,
            is_settling: false,
            is_resumed: false,
            last_words: String::new(),
        }
    }

    /// Takes the steps from the one of this number on, and reads the outcome back from the agent.
    async fn reach_goal(&mut self, first: usize) -> Result<Option<Installed>> {
        let (target, Change { goal, steps, .. }) = (self.target, self.change);
        for (number, step) in steps.iter().enumerate().skip(first) {
            self.journal.announce(Entry::Step(number))?;
            self.take(step).await?;
        }
        self.journal.announce(Entry::Step(steps.len()))?;
        let mut found = goal.read(target).await?;
        // Agents remember that a plugin was off, or switch it on when they update it.
        if let (Some(plugin), State::Present { enabled, .. }) = (&found, &goal.state)
            && plugin.plugin.enabled != *enabled
            && let [member] = plugin.parts()
            && member.is_whole()
        {
            for step in target.adapter.switch(target, member, *enabled)? {
                self.take(&step).await?;
            }
            found = goal.read(target).await?;
        }
        let Some(fault) = goal.shortfall(found.as_ref()) else { return Ok(found) };
        let (agent, id, said) = (target.agent, &goal.id, &self.last_words);
        let said = if said.is_empty() { String::new() } else { format!(". It said: {said}") };
        Err(Error::plugin(format!("{agent} reported no failure, but {id} {fault}{said}")))
    }
}
