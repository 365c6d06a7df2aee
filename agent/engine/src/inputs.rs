//! The values that woven code passes to a probe: only those that its rules read.

use jscript_bus::encode;
use jscript_plan::{Root, Step};
use jscript_weaver::{Argument, Kind, Source};

/// How many primitives, and how many objects, fit a call to the helper. More go in two arrays.
const DIRECT: usize = 4;

/// Those of one call to the helper.
pub struct Primitives {
    pub longs: [i64; DIRECT],
    /// If the only value is a short string, and `longs` hold its bytes.
    pub text_len: Option<u8>,
}

/// Where a value is among those that were passed.
pub struct Place<'i> {
    pub input: &'i Input,
    /// Among the primitives, or else the objects.
    pub index: usize,
    /// The first two objects are then an array of the primitives and one of the objects.
    pub is_packed: bool,
}

impl Primitives {
    pub const NONE: Primitives = Primitives { longs: [0; DIRECT], text_len: None };

    /// The only value as words, if it is a string that fits one.
    #[inline(always)]
    pub fn tiny_text(&self) -> Option<[u64; 2]> {
        encode::tiny_ascii(self.text_len?.into(), self.longs[0] as u64)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub root: Root,
    pub source: Source,
    pub kind: Kind,
    /// Declared as `String`.
    pub is_string: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    primitives: Vec<Input>,
    objects: Vec<Input>,
    /// So many fields lie between the only value's root and what is passed.
    followed: usize,
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        let (objects, primitives) =
            inputs.into_iter().partition(|input| input.kind == Kind::Object);
        Inputs { primitives, objects, followed: 0 }
    }
}

impl Inputs {
    pub const NONE: &Inputs = &Inputs { primitives: Vec::new(), objects: Vec::new(), followed: 0 };

    pub fn is_empty(&self) -> bool {
        self.primitives.is_empty() && self.objects.is_empty()
    }

    fn is_packed(&self) -> bool {
        self.primitives.len() > DIRECT || self.objects.len() > DIRECT
    }

    /// What the woven call passes after its other arguments.
    pub fn arguments(&self) -> Vec<Argument> {
        let sources =
            |inputs: &[Input]| inputs.iter().map(|input| input.source).collect::<Vec<_>>();
        let (primitives, objects) = (sources(&self.primitives), sources(&self.objects));
        if self.is_packed() {
            return vec![Argument::Longs(primitives), Argument::Objects(objects)];
        }
        let longs = (0..DIRECT).map(|at| Argument::Long(primitives.get(at).copied()));
        longs.chain((0..DIRECT).map(|at| Argument::Object(objects.get(at).copied()))).collect()
    }

    /// As [`Self::arguments`], if there is no more than one primitive and one object.
    pub fn few_arguments(&self) -> Option<[Argument; 2]> {
        let only = |inputs: &[Input]| {
            (inputs.len() <= 1).then(|| inputs.first().map(|input| input.source))
        };
        Some([Argument::Long(only(&self.primitives)?), Argument::Object(only(&self.objects)?)])
    }

    /// As [`Self::arguments`], if the only value is an object.
    pub fn object_argument(&self) -> Option<Argument> {
        let ([], [only]) = (&*self.primitives, &*self.objects) else { return None };
        Some(Argument::Object(Some(only.source)))
    }

    /// The same, if that is a string.
    pub fn text_argument(&self) -> Option<Argument> {
        self.object_argument().filter(|_| self.objects[0].is_string)
    }

    /// The root of the only value, if that is an object whose fields woven code could follow.
    pub(crate) fn start_of_chain(&self) -> Option<&Root> {
        let only = self.object_argument().map(|_| &self.objects[0].root)?;
        matches!((only, self.followed), (Root::Arg(_) | Root::Receiver | Root::Retval, 0))
            .then_some(only)
    }

    /// What is passed once so many fields have been followed from there.
    pub(crate) fn after(&self, followed: usize, (kind, is_string): (Kind, bool)) -> Self {
        let ends = self.objects.iter().map(|it| Input { kind, is_string, ..it.clone() });
        Inputs { followed, ..ends.collect() }
    }

    /// Those that woven code has not taken.
    pub fn steps_left<'s>(&self, root: &Root, steps: &'s [Step]) -> &'s [Step] {
        let is_followed = self.followed > 0 && self.place(root).is_some();
        if is_followed { &steps[self.followed..] } else { steps }
    }

    /// Where among [`Primitives::longs`] a value lies.
    pub(crate) fn primitive_index(&self, root: &Root) -> Option<usize> {
        self.primitives.iter().position(|input| input.root == *root).filter(|_| !self.is_packed())
    }

    /// The same, if it is an integer.
    pub fn integer_index(&self, root: &Root) -> Option<usize> {
        self.primitive_index(root).filter(|&at| {
            matches!(self.primitives[at].kind, Kind::Byte | Kind::Short | Kind::Int | Kind::Long)
        })
    }

    pub(crate) fn has_integer(&self) -> bool {
        self.primitives.iter().any(|input| self.integer_index(&input.root).is_some())
    }

    /// Where among the objects a string lies.
    pub fn string_index(&self, root: &Root) -> Option<usize> {
        let at = self.objects.iter().position(|input| input.root == *root && input.is_string);
        at.filter(|_| !self.is_packed())
    }

    pub fn is_receiver(&self, root: &Root) -> bool {
        self.place(root).is_some_and(|place| place.input.source == Source::This)
    }

    /// `None` if this place in the code has no such value.
    pub fn place(&self, root: &Root) -> Option<Place<'_>> {
        let mut all = self.objects.iter().enumerate().chain(self.primitives.iter().enumerate());
        let (index, input) = all.find(|(_, input)| input.root == *root)?;
        Some(Place { input, index, is_packed: self.is_packed() })
    }

    /// The same values in the same places, of which only this one can be found.
    pub(crate) fn only(&self, root: &Root) -> Self {
        let mut inputs = self.clone();
        let others = inputs.objects.iter_mut().chain(&mut inputs.primitives);
        others.filter(|input| input.root != *root).for_each(|input| input.root = Root::Args);
        inputs
    }
}
