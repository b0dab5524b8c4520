//! Where an output's values go: into a file, or into memory.

use std::path::Path;

use super::outcome::Produced;
use crate::data::{Layout, Staged, Writer};
use crate::error::Result;
use crate::fixed::Fixed;
use crate::ir::Port;

pub struct Results<'a> {
    port: &'a Port,
    writer: Option<Writer>,
    /// How many values, and how many frames' lengths, are kept.
    room: usize,
    /// How many values count. Any more are dropped.
    limit: u64,
    pub produced: Produced,
    /// How many fields have come, and those of the beat that is not yet whole.
    pub fields: u64,
    beat: Vec<Fixed>,
    /// The count of values when the frame began.
    frame_start: u64,
}

impl<'a> Results<'a> {
    pub fn new(port: &'a Port, file: Option<&Path>, layout: &Layout, room: usize) -> Result<Self> {
        let writer = file.map(|path| Writer::create(path, layout)).transpose()?;
        let produced = Produced { name: port.name.clone(), ..Produced::default() };
        Ok(Self {
            port,
            room: if writer.is_some() { 0 } else { room },
            writer,
            limit: u64::MAX,
            produced,
            fields: 0,
            beat: Vec::new(),
            frame_start: 0,
        })
    }

    /// Cuts an array to the length that the design gave it, which is 0 if it gave none.
    pub fn cut_to(&mut self, length: Option<&Fixed>) {
        self.limit = length.and_then(Fixed::to_i64).unwrap_or(0) as u64 * self.port.columns() as u64;
    }

    /// Takes the next field of a transfer.
    #[inline]
    pub fn push(&mut self, field: Fixed) -> Result<()> {
        self.fields += 1;
        let Some(lanes) = self.port.lanes else { return self.keep(field) };
        if self.beat.len() < 2 * lanes {
            self.beat.push(field);
            return Ok(());
        }
        let mut values = std::mem::take(&mut self.beat);
        let kept = values.split_off(lanes);
        values
            .into_iter()
            .zip(kept)
            .filter(|(_, kept)| !kept.is_zero())
            .try_for_each(|(value, _)| self.keep(value))?;
        if !field.is_zero() && self.produced.frames.len() < self.room {
            self.produced
                .frames
                .push(self.produced.count - std::mem::replace(&mut self.frame_start, self.produced.count));
        }
        Ok(())
    }

    #[inline]
    fn keep(&mut self, value: Fixed) -> Result<()> {
        if self.produced.count == self.limit {
            return Ok(());
        }
        self.produced.count += 1;
        self.writer.as_mut().map_or(Ok(()), |writer| writer.push(&value))?;
        if self.produced.values.len() < self.room {
            self.produced.values.push(value);
        }
        Ok(())
    }

    /// Completes the file, which does not yet replace its destination.
    pub fn finish(&mut self) -> Result<Option<Staged>> {
        self.writer.take().map(Writer::finish).transpose()
    }
}
