//! Starts tasks and applications, and ends the tasks that are due.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    CLUSTER_ID, Table,
    cloud::Cloud,
    job::{Effect, Job, Kind},
    table::Place,
    task::{Application, Decision, Stage, Task},
};

impl Cloud {
    pub(crate) fn start_task(&mut self, job: Job) -> String {
        let (id, place, kind, now) = (self.next_ticket(), job.place.clone(), job.kind(), Timestamp::now());
        let takes_effect = self.quirks.sticking.remove(&place);
        let stage = if takes_effect == Some(false) { Stage::Done } else { Stage::Running(job.into()) };
        let is_stuck = takes_effect.is_some();
        self.tasks.push(Task { id: id.clone(), place, kind, stage, is_stuck, started: now, updated: now });
        id
    }

    pub(crate) fn add_stuck_task(&mut self, place: Place, started: Timestamp) {
        let (id, kind, stage) = (self.next_ticket(), Kind::Alter, Stage::Done);
        let at = self.tasks.partition_point(|task| task.job().is_none() && task.started <= started);
        self.tasks.insert(at, Task { id, place, kind, stage, is_stuck: true, started, updated: started });
    }

    /// Logs ended tasks before all others, a second apart and up to `until`.
    pub(crate) fn add_old_tasks(&mut self, places: Vec<Place>, until: Timestamp) {
        let kinds = [Kind::Create, Kind::Alter, Kind::Alter, Kind::Resize].into_iter().cycle();
        let ages = (0..places.len() as u64).rev().map(Duration::from_secs);
        let old = places.into_iter().zip(kinds).zip(ages).map(|((place, kind), age)| {
            let (id, started) = (self.next_ticket(), until - age);
            Task { id, place, kind, stage: Stage::Done, is_stuck: false, started, updated: started }
        });
        let old: Vec<Task> = old.collect();
        self.tasks.splice(..0, old);
    }

    pub(crate) fn file_application(&mut self, job: Job) -> String {
        let id = self.next_ticket();
        self.applications.push(Application { id: id.clone(), job, decision: Decision::Pending });
        id
    }

    /// Tables whose creation is running.
    pub(crate) fn being_created(&self) -> impl Iterator<Item = &Table> {
        self.tasks[self.ended_tasks..].iter().filter_map(|task| match &task.job()?.change {
            Effect::Create(table) => Some(&**table),
            _ => None,
        })
    }

    pub(crate) fn finish_due_tasks(&mut self) {
        if self.behaviour.tasks_held {
            return;
        }
        // Tasks end in the order in which they began.
        for index in self.ended_tasks..self.tasks.len() {
            self.ended_tasks = index;
            let task = &self.tasks[index];
            let Some(job) = task.job() else { continue };
            if task.age() < self.behaviour.task_duration {
                break;
            }
            let doomed = !task.is_stuck && self.behaviour.doomed.remove(&job.place);
            let result =
                if doomed { Err("the storage layer failed".to_owned()) } else { self.carry_out(job.clone()) };
            let task = &mut self.tasks[index];
            task.stage = result.map_or_else(Stage::Failed, |()| Stage::Done);
            if !task.is_stuck {
                task.updated = Timestamp::now();
            }
        }
    }

    fn next_ticket(&mut self) -> String {
        format!("{CLUSTER_ID}-{}", self.next_id())
    }
}
