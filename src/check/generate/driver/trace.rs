//! What one input did, read from the events of `runtime/server.c`.

use crate::check::generate::search::input::Input;

/// An object's id is its call's place times this, plus its own.
const PLACES: u64 = 32;

pub(crate) const ROOM: usize = usize::MAX;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Ending {
    Returned,
    Crashed,
    TooLong,
    TooBig,
    Exited,
    ReachedStub,
    #[default]
    Hung,
    CrashedInCheck,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum FaultKind {
    Memory,
    Undefined,
    Assert,
    Signal,
    Leak,
}

#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    /// Differs if the place or the size of a bad access does.
    pub access: u64,
    /// Whether the block is an argument whose size was only guessed.
    pub is_in_guessed_room: bool,
    /// The place of the call.
    pub call: usize,
    pub message: String,
    /// Return addresses, innermost first.
    pub stack: Vec<u64>,
    /// Those of where the block was freed, or else allocated.
    pub origin: Vec<u64>,
}

/// A value that a call gave.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Seen {
    Number(i64),
    Real(u64),
    IsSet(bool),
    Bytes(Vec<u8>),
}

/// Names an object by the call that made it, and by 0 for its result or a parameter's place from 1.
pub(crate) type ObjectId = (usize, usize);

/// A call that was made. Those that end an input's objects have places from `MAX_CALLS` on.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Step {
    pub call: usize,
    pub operation: usize,
    /// Its objects, in the order that they are read. A null pointer has none.
    pub objects: Vec<Option<ObjectId>>,
    pub has_returned: bool,
    pub has_thrown: bool,
    pub allocations: u64,
    /// It changes or destroys an object that another owns.
    pub is_doubtful: bool,
    /// The slots of the checks that failed in it.
    pub violated: Vec<u32>,
    /// The places of the objects that it made.
    pub made: Vec<usize>,
    /// Which of its buffers, from 1, the project freed. `ROOM` stands for an object's.
    pub taken: Vec<usize>,
    /// The places of the memory that it gave the caller to free.
    pub owned: Vec<usize>,
    pub seen: Vec<(usize, Seen)>,
    /// The place in `Api::doubles` of each double that it reached, up to 128 calls. Only if it was observed.
    pub doubles: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Feature {
    /// An edge of the control flow, with the class of its hit count.
    pub id: u32,
    pub address: u32,
}

pub(crate) const FEATURES: usize = 1 << 20;

impl Feature {
    /// Set in the ids of an input that aborted.
    const ABORTED: u32 = 1 << 19;

    /// The ids of its edge in inputs that return, for every hit count.
    pub fn counts(self) -> std::ops::Range<usize> {
        let first = (self.id & !Self::ABORTED & !7) as usize;
        first..first + 8
    }

    pub fn has_aborted(self) -> bool {
        self.id & Self::ABORTED != 0
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Trace {
    pub ending: Ending,
    /// Whether its process can take another input.
    pub keeps_process: bool,
    /// The slot of the check that it ended in.
    pub check: u32,
    /// How many blocks of code ran.
    pub cost: u64,
    pub steps: Vec<Step>,
    /// The slot of the precondition, for each call that was turned back.
    pub rejected: Vec<u32>,
    /// The place of the first of those calls.
    pub first_rejected: Option<usize>,
    pub features: Vec<Feature>,
    /// Each pair with the number of blocks that had run before it.
    pub numbers_compared: Vec<(u64, (u64, u64))>,
    pub bytes_compared: Vec<Vec<u8>>,
    pub faults: Vec<Fault>,
    /// The stub that was reached.
    pub message: String,
}

fn bytes_of(words: &[u64]) -> Vec<u8> {
    let [_, count, rest @ ..] = words else { return Vec::new() };
    rest.iter().flat_map(|word| word.to_ne_bytes()).take(*count as usize).collect()
}

impl Trace {
    /// The project's code can write over the reply, so what makes no sense is passed over.
    pub fn read(mut words: &[u64], operations: usize) -> Self {
        let mut trace = Self::default();
        while let [head, rest @ ..] = words {
            let Some((payload, rest)) = rest.split_at_checked((head >> 8) as usize) else { break };
            trace.take(*head as u8, payload, operations);
            words = rest;
        }
        trace
    }

    fn step_of(&mut self, call: u64) -> Option<&mut Step> {
        self.steps.iter_mut().rfind(|step| step.call as u64 == call)
    }

    /// The numbers are those of `enum focal_event`.
    fn take(&mut self, event: u8, payload: &[u64], operations: usize) -> Option<()> {
        use {Ending::*, FaultKind::*};
        match (event, payload) {
            (0, &[ending, cost, check, is_last]) => {
                self.keeps_process = is_last == 0;
                let endings = [Returned, Crashed, TooLong, TooBig, Exited, ReachedStub, Hung, CrashedInCheck];
                (self.ending, self.cost, self.check) = (*endings.get(ending as usize)?, cost, check as u32);
            }
            (1, &[call, operation, ref objects @ ..]) if operation < operations as u64 => {
                let id = |&id: &u64| (id != u64::MAX).then_some(((id / PLACES) as usize, (id % PLACES) as usize));
                let (call, operation, objects) = (call as usize, operation as usize, objects.iter().map(id).collect());
                self.steps.push(Step { call, operation, objects, ..Step::default() });
            }
            (2, &[allocations, has_thrown]) => {
                let step = self.steps.last_mut()?;
                (step.has_returned, step.has_thrown, step.allocations) = (true, has_thrown != 0, allocations);
            }
            (3, &[slot]) => {
                let step = self.steps.pop()?;
                self.first_rejected.get_or_insert(step.call);
                self.rejected.push(slot as u32);
            }
            (4, &[slot]) => {
                let violated = &mut self.steps.last_mut()?.violated;
                if !violated.contains(&(slot as u32)) {
                    violated.push(slot as u32);
                }
            }
            (5, &[place]) => self.steps.last_mut()?.made.push(place as usize),
            (6, _) => self.steps.last_mut()?.is_doubtful = true,
            (7, &[call, serial]) => self.step_of(call)?.taken.push(serial as usize),
            (8, &[call, place]) => self.step_of(call)?.owned.push(place as usize),
            (9..=12, &[place, value, ..]) => {
                let seen = match event {
                    9 => Seen::Number(value as i64),
                    10 => Seen::Real(value),
                    11 => Seen::IsSet(value != 0),
                    _ => Seen::Bytes(bytes_of(payload)),
                };
                self.steps.last_mut()?.seen.push((place as usize, seen));
            }
            (13, _) => {
                let feature = |&word: &u64| Feature { id: word as u32 % FEATURES as u32, address: (word >> 32) as u32 };
                self.features = payload.iter().map(feature).collect();
            }
            (14, &[left, right, when]) => self.numbers_compared.push((when, (left, right))),
            (15, _) => self.bytes_compared.push(bytes_of(payload)),
            (16, &[kind, access, fit, call]) => self.faults.push(Fault {
                kind: *[Memory, Undefined, Assert, Signal, Leak].get(kind as usize)?,
                access,
                is_in_guessed_room: fit == 2,
                call: call as usize,
                message: String::new(),
                stack: Vec::new(),
                origin: Vec::new(),
            }),
            (17, _) => {
                self.message = String::from_utf8_lossy(&bytes_of(payload)).into_owned();
                let fault = self.faults.last_mut().filter(|fault| fault.stack.is_empty())?;
                fault.message = std::mem::take(&mut self.message);
            }
            (18, _) => self.faults.last_mut()?.stack = payload.into(),
            (19, _) => self.faults.last_mut()?.origin = payload.into(),
            (20, &[double]) => self.steps.last_mut()?.doubles.push(double as usize),
            _ => {}
        }
        Some(())
    }

    pub fn violated(&self) -> impl Iterator<Item = u32> {
        self.steps.iter().flat_map(|step| step.violated.iter().copied())
    }

    /// The input without the calls that were passed over, or not come to.
    pub fn calls_made(&self, input: &Input) -> Input {
        Input { calls: self.steps.iter().filter_map(|step| input.calls.get(step.call)).cloned().collect() }
    }

    /// Whether a test that asserts what the calls give could not tell them apart.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same = |(own, other): (&Step, &Step)| {
            (own.call, own.has_thrown, &own.objects, &own.seen)
                == (other.call, other.has_thrown, &other.objects, &other.seen)
        };
        let is_as_long = self.steps.len() == other.steps.len() && self.faults.len() == other.faults.len();
        self.ending == other.ending && is_as_long && self.steps.iter().zip(&other.steps).all(is_same)
    }

    /// It ran to its end with no report.
    pub fn is_clean(&self) -> bool {
        self.ending == Ending::Returned && self.faults.is_empty()
    }
}
