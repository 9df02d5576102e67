//! What stands in for MPI in a build without it: types that have no values.

use std::{convert::Infallible, marker::PhantomData};

use anyhow::{Result, bail};

use super::message::Received;

pub enum Runtime {}

pub enum World {}

pub fn start() -> Result<(Runtime, World)> {
    bail!("this build has no MPI")
}

/// The name and version of the MPI library, if there is one.
pub fn library() -> Option<String> {
    None
}

pub fn abort() -> ! {
    std::process::exit(1)
}

impl World {
    pub fn rank(&self) -> u32 {
        match *self {}
    }

    pub fn size(&self) -> u32 {
        match *self {}
    }

    pub fn try_receive(&self, _: u32, _: i32) -> Option<Vec<u8>> {
        match *self {}
    }

    pub fn with_requests<'a, R>(&self, _: impl FnOnce(Requests<'a, '_>) -> R) -> R {
        match *self {}
    }
}

pub struct Requests<'a, 's>(Infallible, PhantomData<&'s &'a ()>);

impl<'a> Requests<'a, '_> {
    pub fn send(&mut self, _: u32, _: i32, _: &'a [u8]) -> usize {
        match self.0 {}
    }

    pub fn receive(&mut self, _: u32, _: i32, _: &'a mut [u8]) -> usize {
        match self.0 {}
    }

    pub fn test(&mut self, _: usize) -> Vec<(usize, Option<Received<'a>>)> {
        match self.0 {}
    }
}
