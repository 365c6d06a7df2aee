//! `alloc`, and the births that `free` and `survivor` go back to.

use std::cell::OnceCell;
use std::sync::Arc;

use jscript_bus::SiteCounter;
use jscript_engine::{AllocSite, Birthplace, Datum, Inputs, Name, Origin, Product, Rules};
use jscript_inspect::values::Java;
use jscript_inspect::{Caller, Inspector, LoadedClass, Subject};
use jscript_jvm::{Frame, Jni, Ref};
use jscript_plan::{Field, PatternId, Read, Root};

type OnBirth<'f> = &'f mut dyn for<'a> FnMut(Jni<'a>, &Birth<'a>);

/// Tells of each object that this one stands for: itself, and the rows of an array of arrays.
pub(super) fn made(inspector: &Inspector, jni: Jni, origin: Origin, object: Ref, tell: OnBirth) {
    let site = origin.site;
    match &site.place {
        Birthplace::Call { .. } => {}
        Birthplace::Constructor { product, checks_class, .. } => {
            let is_own = |class| *inspector.tool.class_name(class) == *product.class.text;
            if !checks_class || jni.class_of(object).is_some_and(is_own) {
                let calls_it = |it: &&AllocSite| matches!(&it.place, Birthplace::Call { class } if class.id == product.class.id);
                let maker = origin.maker.filter(calls_it).map(|it| &it.method.name);
                tell(jni, &Birth { maker, ..Birth::new(site, product, object) });
            }
        }
        Birthplace::New(levels) => tell_levels(jni, site, levels, object, tell),
        Birthplace::Unresolved { makers, product } => {
            let product = product.get().unwrap_or_else(|| {
                let resolved = resolve(inspector, jni, object, makers);
                product.get_or_init(|| resolved)
            });
            tell_levels(jni, site, std::slice::from_ref(product), object, tell);
        }
    }
}

/// `None` too for a class outside the JDK, whose own constructors report it.
fn resolve(
    inspector: &Inspector,
    jni: Jni,
    object: Ref,
    makers: &[PatternId],
) -> Option<Arc<Product>> {
    let class = LoadedClass::new(&inspector.tool, jni, jni.class_of(object)?, &inspector.patterns)?;
    let rules = class
        .in_jdk
        .then(|| Rules::at_maker(&inspector.plan, &inspector.patterns, &class.facts(), makers))?;
    Product::new(&inspector.plan, &inspector.names, &class.name, &rules)
}

fn tell_levels(
    jni: Jni,
    site: &AllocSite,
    levels: &[Option<Arc<Product>>],
    object: Ref,
    tell: OnBirth,
) {
    let Some((product, inner)) = levels.split_first() else { return };
    if let Some(product) = product {
        tell(jni, &Birth::new(site, product, object));
    }
    if inner.iter().any(Option::is_some) {
        for index in 0..jni.array_len(object) {
            jni.frame(|jni| {
                let row = jni.object_element(object, index);
                row.inspect(|&row| tell_levels(jni, site, inner, row, tell));
            });
        }
    }
}

pub(super) struct Birth<'a> {
    site: &'a AllocSite,
    pub product: &'a Arc<Product>,
    pub object: Ref<'a>,
    /// The method that made it, unless the stack must tell.
    maker: Option<&'a Name>,
    /// Of a constructor.
    caller: OnceCell<Option<(Arc<Caller>, Frame)>>,
}

impl<'a> Birth<'a> {
    fn new(site: &'a AllocSite, product: &'a Arc<Product>, object: Ref<'a>) -> Self {
        Birth { site, product, object, maker: Some(&site.method.name), caller: OnceCell::new() }
    }

    pub fn size(&self, inspector: &Inspector) -> u64 {
        let ask = || inspector.tool.object_size(self.object);
        self.product.size.as_ref().map_or_else(ask, |size| *size.get_or_init(ask))
    }

    /// Leaves later objects that come the same way to woven code, if they would all count alike.
    pub fn count_the_rest(&self, inspector: &Inspector, counter: SiteCounter) {
        let is_one_class = match &self.site.place {
            Birthplace::Constructor { checks_class, .. } => !checks_class,
            Birthplace::New(levels) => levels.len() == 1,
            Birthplace::Call { .. } | Birthplace::Unresolved { .. } => false,
        };
        if !is_one_class || !self.product.hangs_on_gate || !counter.is_free(inspector.bus) {
            return;
        }
        let known = |field| match field {
            Field::Class => Some(Datum::Name(&self.product.class)),
            Field::Site => self.maker.map(Datum::Name),
            Field::Size if self.product.size.is_some() => {
                Some(Datum::of(self.size(inspector) as i64))
            }
            _ => None,
        };
        let trace = (&inspector.plan, inspector.bus, &*inspector.budget);
        inspector.counting.start(trace, counter, (&self.site.method, &self.product.alloc), &known);
    }

    /// The method that made it, if `free` or `survivor` will ask.
    pub fn site_for_later(&self, inspector: &Inspector, jni: Jni) -> Option<Name> {
        self.product.reads_site.then(|| self.site(inspector, jni).cloned()).flatten()
    }

    fn site(&self, inspector: &Inspector, jni: Jni) -> Option<&Name> {
        let Birthplace::Constructor { forwarders, .. } = &self.site.place else {
            return self.maker;
        };
        self.maker
            .or_else(|| self.caller(inspector, jni, forwarders).map(|(caller, _)| &caller.name))
    }

    /// In the method that made it.
    fn line(&self, inspector: &Inspector, jni: Jni) -> Option<u16> {
        let frame = match &self.site.place {
            Birthplace::Constructor { forwarders, .. } => {
                self.caller(inspector, jni, forwarders)?.1
            }
            Birthplace::Call { .. } | Birthplace::New(_) | Birthplace::Unresolved { .. } => {
                inspector.stacks.firing(jni, &self.site.method.name)?
            }
        };
        inspector.stacks.source_line(jni, frame)
    }

    fn caller(
        &self,
        inspector: &Inspector,
        jni: Jni,
        forwarders: &[Box<str>],
    ) -> Option<&(Arc<Caller>, Frame)> {
        let constructor = &self.site.method.name;
        let is_constructing = |position: usize, frame: &Caller| {
            position == 0
                || frame.name.id == constructor.id && forwarders.contains(&frame.descriptor)
        };
        let find = || inspector.stacks.nearest_outside_jdk(jni, is_constructing);
        self.caller.get_or_init(find).as_ref()
    }
}

impl<'a> Subject<'a> for Birth<'a> {
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        Some(match read {
            Read::Field(Field::Class) => Datum::Name(&self.product.class),
            Read::Field(Field::Size) => Datum::of(self.size(inspector) as i64),
            Read::Field(Field::Site) => match self.maker {
                Some(name) => Datum::Name(name),
                None => Datum::of(self.site(inspector, jni).map(|name| &*name.text)),
            },
            Read::Field(Field::Line) => Datum::of(self.line(inspector, jni).map(i64::from)),
            _ => return None,
        })
    }

    fn root(&self, _: Jni<'a>, _: &Inputs, root: &Root) -> Option<Java<'a>> {
        (*root == Root::Receiver).then_some(Java::Object(self.object))
    }
}
