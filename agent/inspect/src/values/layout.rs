//! What each class's objects look like, learnt once and then read without a lock.

use std::borrow::Cow;
use std::sync::OnceLock;

use jscript_plan::{Text, java_type_name};
use jscript_weaver::Kind;

use super::collections::{self, Recipe};
use super::{BOXES, causes};
use crate::values::Values;
use jscript_jvm::{Field, Jni, Ref, Tool, Weak, kind_of};

const CELLS: usize = 4096;
/// A class that finds this many cells taken is looked at afresh each time.
const LONGEST_SEARCH: usize = 32;

#[derive(Clone, Copy)]
pub enum Shape {
    Plain,
    String,
    /// A boxed primitive.
    Boxed,
    Enum,
    Class,
    Array(Kind),
    Collection(Recipe),
    /// With the field that holds its cause.
    Throwable(&'static str),
}

#[derive(Clone)]
pub struct Layout {
    pub name: Text,
    pub shape: Shape,
    /// Instance fields, those of superclasses first.
    pub fields: Vec<Field>,
}

impl Layout {
    fn new(tool: &Tool, jni: Jni, class: Ref) -> Self {
        jni.frame(|jni| {
            let descriptor = tool.class_descriptor(class);
            let lineage = std::iter::successors(Some(class), |&class| jni.superclass(class));
            let shape = match descriptor.strip_prefix('[') {
                Some(element) => Some(Shape::Array(kind_of(element))),
                None => {
                    lineage.map(|class| tool.class_name(class)).find_map(|name| shape_of(&name))
                }
            };
            let opaque =
                || is_collection(tool, jni, class).then_some(Shape::Collection(Recipe::Opaque));
            let mut fields = all_fields(tool, jni, class);
            fields.retain(|field| !field.is_static);
            Layout {
                name: java_type_name(&descriptor).into(),
                shape: shape.or_else(opaque).unwrap_or(Shape::Plain),
                fields,
            }
        })
    }

    /// A subclass's field hides its superclass's.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().rfind(|field| &*field.name == name)
    }

    /// The field that the JDK's class declares, whatever a subclass adds.
    pub fn inherited_field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| &*field.name == name)
    }

    pub fn describe_missing(&self, name: &str) -> String {
        let fields: Vec<_> = self.fields.iter().map(|field| &*field.name).collect();
        let has = if fields.is_empty() {
            "it has no fields".into()
        } else {
            format!("it has {}", fields.join(", "))
        };
        format!("{} has no field `{name}`, which reads as null; {has}", self.name)
    }
}

fn shape_of(class: &str) -> Option<Shape> {
    match class {
        "java.lang.String" => Some(Shape::String),
        "java.lang.Enum" => Some(Shape::Enum),
        "java.lang.Class" => Some(Shape::Class),
        _ if BOXES.contains(&class) => Some(Shape::Boxed),
        _ => causes::shape_of(class).or_else(|| collections::recipe(class).map(Shape::Collection)),
    }
}

fn is_collection<'a>(tool: &Tool, jni: Jni<'a>, class: Ref<'a>) -> bool {
    let interfaces = tool.interfaces(jni, class).unwrap_or_default();
    matches!(&*tool.class_name(class), "java.util.Collection" | "java.util.Map")
        || interfaces
            .into_iter()
            .chain(jni.superclass(class))
            .any(|it| is_collection(tool, jni, it))
}

/// Those of superclasses first.
pub fn all_fields(tool: &Tool, jni: Jni, class: Ref) -> Vec<Field> {
    let lineage: Vec<_> =
        std::iter::successors(Some(class), |&class| jni.superclass(class)).collect();
    lineage.into_iter().rev().flat_map(|class| tool.fields(class)).collect()
}

/// Open addressing by the class's identity hash. Made when first needed.
#[derive(Default)]
pub struct Layouts(OnceLock<Box<[Cell]>>);

type Cell = OnceLock<Box<(Weak, Layout)>>;

impl Layouts {
    pub fn of(&self, values: &Values, jni: Jni, object: Ref) -> Option<Cow<'_, Layout>> {
        let class = jni.class_of(object)?;
        let cells =
            self.0.get_or_init(|| std::iter::repeat_with(OnceLock::new).take(CELLS).collect());
        let first = values.tool.identity_hash(class) as usize;
        for cell in (first..first + LONGEST_SEARCH).map(|at| &cells[at % CELLS]) {
            if cell.get().is_none() {
                let layout = Layout::new(&values.tool, jni, class);
                if !values
                    .engine
                    .budget
                    .take(size_of::<Layout>() + 2 * size_of_val(&layout.fields[..]))
                {
                    return Some(Cow::Owned(layout));
                }
                // Losing this race only means looking further.
                let _ = cell.set(Box::new((jni.weak(class)?, layout)));
            }
            let (known, layout) = &**cell.get()?;
            if jni.refers_to(known, class) {
                return Some(Cow::Borrowed(layout));
            }
        }
        Some(Cow::Owned(Layout::new(&values.tool, jni, class)))
    }
}
