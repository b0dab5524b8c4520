//! Where an output's values go: into a file, or into memory.

use std::path::Path;

use crate::data::{Layout, Staged, Writer};
use crate::error::Result;
use crate::fixed::Fixed;

pub struct Results {
    writer: Option<Writer>,
    /// The first values, up to `room`.
    pub kept: Vec<Fixed>,
    room: usize,
    pub count: u64,
}

impl Results {
    pub fn new(file: Option<&Path>, layout: &Layout, room: usize) -> Result<Self> {
        let writer = file.map(|path| Writer::create(path, layout)).transpose()?;
        Ok(Self { room: if writer.is_some() { 0 } else { room }, writer, kept: Vec::new(), count: 0 })
    }

    pub fn push(&mut self, value: Fixed) -> Result<()> {
        self.count += 1;
        self.writer.as_mut().map_or(Ok(()), |writer| writer.push(&value))?;
        if self.kept.len() < self.room {
            self.kept.push(value);
        }
        Ok(())
    }

    /// Completes the file, which does not yet replace its destination.
    pub fn finish(&mut self) -> Result<Option<Staged>> {
        self.writer.take().map(Writer::finish).transpose()
    }
}
