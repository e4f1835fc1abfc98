//! Pairs the buffers among some parameters or fields with what says how long they are.
//!
//! What is stated comes first. Then come ends, lengths that are named after their buffers, the bounds of loops, the
//! length that follows a buffer, the one before it, and last any that is left.

use super::{Extent, Parameter, Shape};
use crate::base::words::{listed, words};
use crate::lang::types::{Event, Kind, Type, Use, Variable};

const LENGTHS: &str = "len length size sz count cnt n l num nb nbytes bytes cb cch cap capacity nmemb nelem nelems nitems \
    avail nbits argc";
const POSITIONS: &str = "line col column row page seq sequence serial version port packet frame";
const CAPACITIES: &str = "cap capacity alloc allocated max room";

/// A larger capacity is a limit, and no buffer's size.
const MAX_ELEMENTS: usize = 1 << 20;

/// How far from its buffer a length can be that is not named after it.
const MAX_DISTANCE: usize = 3;

const ENDS: &str = "end limit last stop";
const PREFIXES: &str = "p pp lp sz psz ptr buf buffer data";

/// What one variable is to the others.
#[derive(Clone)]
pub(super) enum Part {
    Buffer(Extent),
    /// Of the buffer at this place, in units of which an element has so many.
    Length(usize, u32),
    End(usize),
    Settled(Shape),
}

struct Pairing<'v> {
    variables: &'v [Variable],
    /// Empty for fields.
    uses: &'v [Use],
    /// Whether it points to what may be several made-up elements.
    is_buffer: &'v dyn Fn(usize) -> bool,
    parts: Vec<Option<Part>>,
}

pub(super) fn pair(variables: &[Variable], uses: &[Use], is_buffer: &dyn Fn(usize) -> bool) -> Vec<Option<Part>> {
    let fixed = variables.iter().map(|it| it.stated.fixed.clone().map(|it| Part::Settled(Shape::Fixed(it))));
    let mut pairing = Pairing { variables, uses, is_buffer, parts: fixed.collect() };
    let steps: [fn(&mut Pairing, usize); 9] = [
        |it, at| it.by_statement(at),
        |it, at| it.by_end(at),
        |it, at| it.by_name(at),
        |it, at| it.by_text_field(at),
        |it, at| it.by_loop(at),
        |it, at| it.by_next(at),
        |it, at| it.by_neighbour(at),
        |it, at| it.by_previous(at),
        |it, at| it.by_any(at),
    ];
    for step in steps {
        for (at, variable) in variables.iter().enumerate() {
            if pairing.parts[at].is_none() && variable.ty.pointee().is_some() {
                step(&mut pairing, at);
            }
        }
    }
    pairing.add_capacities();
    pairing.parts
}

pub(crate) fn is_length_name(name: &str) -> bool {
    let is_length = |word: &String| {
        let word = word.trim_end_matches(|it: char| it.is_ascii_digit());
        listed(LENGTHS, word) || ["len", "length", "size", "count"].iter().any(|suffix| word.ends_with(suffix))
    };
    let mut all = words(name);
    // `num_lines` is a count, and `line_num` a position.
    if let Some(at @ 1..) = all.iter().position(|it| it == "num")
        && listed(POSITIONS, &all[at - 1])
    {
        all.remove(at);
    }
    name == "bits" || all.iter().any(is_length)
}

/// Its name, without what only says that it is a pointer.
fn stem(name: &str) -> String {
    let all = words(name);
    let own: String = all.iter().filter(|word| !listed(PREFIXES, word)).cloned().collect();
    if own.is_empty() { all.concat() } else { own }
}

fn bytes_of(ty: &Type) -> Option<u32> {
    match ty.kind {
        Kind::Void | Kind::Bool => Some(1),
        Kind::Integer(integer) => Some(integer.bits / 8),
        Kind::Real { bits } => Some(bits / 8),
        _ => None,
    }
}

impl Pairing<'_> {
    fn element(&self, at: usize) -> &Type {
        self.variables[at].ty.pointee().unwrap_or(&self.variables[at].ty)
    }

    /// A pure virtual method has no body, so only its names tell.
    fn is_plural(&self, at: usize) -> bool {
        let name = &self.variables[at].name;
        name.len() > 3
            && name.ends_with('s')
            && name != "this"
            && self.uses.get(at).is_some_and(|it| it.events.is_empty())
    }

    /// Whether it seems to point to several elements.
    fn is_several(&self, at: usize) -> bool {
        let is_context =
            words(&self.variables[at].name).iter().any(|it| listed("ud ctx context user userdata opaque arg", it));
        let leaves = |it: &Event| matches!(it, Event::Passes { callee: None, is_part: false, .. });
        let is_walked = self.uses.get(at).is_none_or(|it| it.is_indexed || it.events.iter().any(leaves));
        self.variables[at].ty.pointee().is_some()
            && !is_context
            && (self.element(at).is_byte()
                || self.is_plural(at)
                || is_walked
                || self.element(at).is_const && self.element(at).integer().is_some())
    }

    /// Whether it is free, and could be the length of the buffer at `of`.
    fn could_measure(&self, at: usize, of: usize) -> bool {
        let Some(variable) = self.variables.get(at).filter(|_| self.parts[at].is_none() && at != of) else {
            return false;
        };
        let Some(pointee) = variable.ty.pointee() else { return variable.ty.integer().is_some() };
        // One that is written first says how much there was, not how much room there is.
        let is_read = self.uses.get(at).is_some_and(|it| matches!(it.first_access(), Some(Event::Reads(_))));
        pointee.integer().is_some() && !pointee.is_byte() && is_read && !variable.stated.is_output
    }

    fn is_length(&self, at: usize, of: usize) -> bool {
        self.could_measure(at, of) && is_length_name(&self.variables[at].name)
    }

    fn join(&mut self, buffer: usize, length: usize, is_stated: bool) {
        let says = |list| words(&self.variables[length].name).iter().any(|word| listed(list, word));
        let is_in_bytes = if is_stated { self.variables[buffer].stated.is_in_bytes } else { says("bytes nbytes cb") };
        let bytes = bytes_of(self.element(buffer));
        let scale = match () {
            _ if !is_stated && says("bit bits nbits bitlen") => bytes.map(|it| 8 * it),
            _ if is_in_bytes => bytes,
            _ => Some(1),
        };
        let is_number = self.variables[length].ty.integer().is_some();
        match scale.filter(|&scale| (self.is_buffer)(buffer) && (is_number || scale == 1)) {
            Some(scale) => {
                self.parts[buffer] = Some(Part::Buffer(Extent::Counted { is_stated }));
                self.parts[length].get_or_insert(Part::Length(buffer, scale));
            }
            // There is one element, since it is an object or its size is not known here.
            None if is_number
                && (is_stated || self.uses.get(buffer).is_some_and(|it| it.is_indexed || self.is_plural(buffer))) =>
            {
                let one = if is_in_bytes { format!("sizeof({})", self.element(buffer).spelt) } else { "1".into() };
                self.parts[buffer] = Some(Part::Buffer(Extent::One));
                self.parts[length] = Some(Part::Settled(Shape::Fixed(one)));
            }
            None if is_stated && !is_in_bytes => {
                let spelt = self.element(length).spelt.clone();
                let element = Parameter { name: String::new(), spelt, shape: Shape::Fixed("1".into()) }.into();
                self.parts[buffer] = Some(Part::Buffer(Extent::One));
                self.parts[length] =
                    Some(Part::Settled(Shape::Buffer { element, is_const: false, extent: Extent::One }));
            }
            None => {}
        }
    }

    fn by_statement(&mut self, at: usize) {
        let stated = &self.variables[at].stated;
        if stated.is_text && stated.capacity.is_none() && self.element(at).is_character() && self.element(at).is_const {
            self.parts[at] = Some(Part::Settled(Shape::Text));
            return;
        }
        let Some(capacity) = &stated.capacity else { return };
        if let Ok(count @ 1..=MAX_ELEMENTS) = capacity.parse::<usize>() {
            let unit = if stated.is_in_bytes { bytes_of(self.element(at)).unwrap_or(1) } else { 1 };
            let extent = match count.div_ceil(unit.max(1) as usize) {
                1 if !self.element(at).is_byte() => Extent::One,
                count => Extent::Exactly(count),
            };
            self.parts[at] = Some(Part::Buffer(extent));
            return;
        }
        let place = |name: &str| {
            self.variables
                .iter()
                .position(|it| it.name == name.trim() && it.ty.pointee().unwrap_or(&it.ty).integer().is_some())
        };
        let factors: Vec<_> = capacity.trim_start_matches('*').split('*').map(place).collect();
        match factors[..] {
            [Some(length)] if length != at => self.join(at, length, true),
            [Some(size), Some(count)] if size != count => {
                self.parts[size] = Some(Part::Settled(Shape::Fixed("1".into())));
                self.join(at, count, true);
            }
            _ => self.parts[at] = Some(Part::Buffer(Extent::Unknown)),
        }
    }

    fn by_end(&mut self, at: usize) {
        let is_end = |it: &Variable| {
            words(&it.name).iter().any(|word| listed(ENDS, word) || word.ends_with("end") && word.len() <= 6)
        };
        let is_match = |&end: &usize| {
            let it = &self.variables[end];
            self.parts[end].is_none()
                && is_end(it)
                && it.ty.pointee().is_some_and(|to| to.spelt == self.element(at).spelt)
        };
        let end = (at + 1..self.variables.len().min(at + 2)).find(is_match);
        if let Some(end) = end.filter(|_| (self.is_buffer)(at) && !is_end(&self.variables[at])) {
            self.parts[at] = Some(Part::Buffer(Extent::Counted { is_stated: false }));
            self.parts[end] = Some(Part::End(at));
        }
    }

    /// As `dest` and `destLen`, `items` and `nitems`, or `next_in` and `avail_in`.
    fn by_name(&mut self, at: usize) {
        let own = stem(self.variables[at].name.trim_start_matches("next"));
        let is_match = |&length: &usize| {
            let rest = words(&self.variables[length].name).concat().replacen(&own, "", 1);
            let rest = rest.trim_start_matches("buffer").trim_start_matches("buf").trim_start_matches("max");
            let is_named = words(&self.variables[length].name).concat().contains(&own) && listed(LENGTHS, rest);
            // A statement may have given it to another buffer too.
            let is_shared = matches!(self.parts[length], Some(Part::Length(_, 1)));
            !own.is_empty() && is_named && (is_shared && (self.is_buffer)(at) || self.could_measure(length, at))
        };
        if let Some(length) = (0..self.variables.len()).find(is_match) {
            self.join(at, length, false);
        }
    }

    /// A size beside a field such as `char *path` is of something else, unless it is named after that.
    fn by_text_field(&mut self, at: usize) {
        let is_named = words(&self.variables[at].name).iter().any(|word| listed("name path filename", word));
        if self.uses.is_empty() && is_named && self.element(at).is_character() && !self.element(at).is_const {
            self.parts[at] = Some(Part::Buffer(Extent::Unknown));
        }
    }

    /// A loop that stops at a length is only as good a sign as a name if no name says otherwise.
    fn by_loop(&mut self, at: usize) {
        let Some(bound) = self.uses.get(at).and_then(|it| it.bound) else { return };
        let is_shared = matches!(self.parts[bound], Some(Part::Length(_, 1)));
        let has_rival = bound != at + 1 && self.is_length(at + 1, at);
        if !has_rival && !self.is_text(at) && (is_shared || self.could_measure(bound, at)) {
            self.join(at, bound, false);
        }
    }

    fn by_next(&mut self, at: usize) {
        let is_unnamed = self.could_measure(at + 1, at)
            && self.variables[at + 1].ty.spelt == "size_t"
            && self.variables[at + 1].name.is_empty();
        if !self.is_several(at) || !(is_unnamed || self.is_length(at + 1, at)) {
            return;
        }
        let is_size =
            |at: usize| listed("size sz width", &self.variables[at].name) || self.variables[at].name.ends_with("_size");
        let is_count = |at: usize| listed("n nmemb nitems nelem count num", &self.variables[at].name);
        let is_product = matches!(self.element(at).kind, Kind::Void) && self.could_measure(at + 2, at);
        let (size, count) = match () {
            _ if is_product && is_size(at + 1) && is_count(at + 2) => (Some(at + 1), at + 2),
            _ if is_product && is_count(at + 1) && is_size(at + 2) => (Some(at + 2), at + 1),
            _ => (None, at + 1),
        };
        if let Some(size) = size {
            self.parts[size] = Some(Part::Settled(Shape::Fixed("1".into())));
        }
        self.join(at, count, false);
    }

    /// One length for several buffers, as `memcpy` has, unless it is named after the other.
    fn by_neighbour(&mut self, at: usize) {
        let is_measured =
            |&place: &usize| self.parts.iter().any(|it| matches!(it, Some(Part::Length(of, _)) if *of == place));
        let mut buffers = (at + 1..self.variables.len()).take_while(|&it| self.variables[it].ty.pointee().is_some());
        let Some(next) = buffers.find(is_measured) else { return };
        let is_shared = |(length, part): (usize, &Option<Part>)| {
            matches!(part, Some(Part::Length(of, 1)) if *of == next)
                && listed(LENGTHS, &self.variables[length].name.to_lowercase())
        };
        if !self.uses.is_empty()
            && self.parts.iter().enumerate().any(is_shared)
            && self.is_several(at)
            && (self.is_buffer)(at)
            && bytes_of(self.element(at)) == bytes_of(self.element(next))
            && self.element(at).is_character() == self.element(next).is_character()
            && !self.is_text(at)
        {
            self.parts[at] = Some(Part::Buffer(Extent::Counted { is_stated: false }));
        }
    }

    /// A buffer with both a count and a capacity is full, since nothing else is sure to be consistent.
    fn add_capacities(&mut self) {
        let is_capacity = |it: &Variable| words(&it.name).iter().any(|word| listed(CAPACITIES, word));
        for (at, variable) in self.variables.iter().enumerate() {
            let Some(Part::Length(of, scale)) = self.parts[at] else { continue };
            let Some(other) = self.variables.get(at + 1).filter(|it| it.ty.integer().is_some()) else { continue };
            let is_pair =
                is_capacity(other) || (is_capacity(variable) || self.uses.is_empty()) && is_length_name(&other.name);
            let is_guess = matches!(self.parts[of], Some(Part::Buffer(Extent::Counted { is_stated: false })));
            if is_pair && is_guess {
                self.parts[at + 1].get_or_insert(Part::Length(of, scale));
            }
        }
    }

    /// Whether it is a string by its name.
    fn is_text(&self, at: usize) -> bool {
        let is_named = words(&self.variables[at].name)
            .iter()
            .any(|word| listed("name path file filename fmt format mode msg", word));
        self.variables[at].stated.is_text || self.element(at).is_character() && self.element(at).is_const && is_named
    }

    fn by_previous(&mut self, at: usize) {
        let is_single = |it: &Use| {
            !it.is_indexed && !it.events.is_empty() && !it.events.iter().any(|it| matches!(it, Event::Passes { .. }))
        };
        if at > 0
            && !self.uses.get(at).is_some_and(is_single)
            && self.is_several(at)
            && !self.is_text(at)
            && self.is_length(at - 1, at)
        {
            self.join(at, at - 1, false);
        }
    }

    fn by_any(&mut self, at: usize) {
        let is_match = |&length: &usize| {
            self.is_length(length, at) && listed("len length size n count", &self.variables[length].name.to_lowercase())
        };
        let is_string = self.element(at).is_character() && self.element(at).is_const;
        let length = (0..self.variables.len()).filter(is_match).min_by_key(|length| length.abs_diff(at));
        if let Some(length) = length.filter(|length| {
            length.abs_diff(at) <= MAX_DISTANCE && self.is_several(at) && !is_string && (self.is_buffer)(at)
        }) {
            self.join(at, length, false);
        }
    }
}
