//! `deploy/` and `samples/` as kustomize and Helm render them, and as a real API server takes them.

mod alerts;
mod chart;
mod chart_life;
mod components;
mod dashboard;
mod fleet_chart;
mod gitops;
mod install;
mod release;
mod support;
