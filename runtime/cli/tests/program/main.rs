//! The program as its users run it.

mod accuracy;
mod calibration;
mod commands;
mod launch;
