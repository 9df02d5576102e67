//! The program as its users run it.

mod accuracy;
mod calibration;
mod commands;
mod decisions;
mod launch;
mod plans;
mod reports;
mod streams;
mod synthetic;
