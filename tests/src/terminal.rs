//! A real pseudo-terminal, with a program that reads it.

use std::fs::File;
use std::io::{Read, Write};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};

pub struct Terminal {
    keyboard: File,
    program: File,
}

impl Terminal {
    pub fn open() -> Self {
        let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        unlockpt(&keyboard).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let program =
            rustix::fs::open(ptsname(&keyboard, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        Self { keyboard: keyboard.into(), program: program.into() }
    }

    pub fn press_key(&self) {
        (&self.keyboard).write_all(b"\n").unwrap();
        (&self.program).read_exact(&mut [0]).unwrap();
    }
}
