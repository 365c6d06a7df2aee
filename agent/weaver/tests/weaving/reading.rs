//! What matching can learn from a class.

use jscript_weaver::{ClassFile, replace_in_constants};

use crate::folder::fixture;

#[test]
fn a_class_tells_its_names_annotations_and_lines() {
    let bytes = fixture("Described");
    let class = ClassFile::parse(&bytes).unwrap();
    assert_eq!(class.name(), "weaving/Described");
    assert_eq!(class.super_name().unwrap(), "java/lang/Object");
    assert_eq!(class.interfaces(), ["java/lang/Comparable"]);
    assert_eq!(class.source_file().unwrap(), "Described.java");
    assert_eq!(class.annotations(), ["weaving/Described$Mark", "java/lang/Deprecated"]);

    let describe = |method| {
        let method: &jscript_weaver::Method = method;
        let flags = [method.is_native(), method.is_private(), method.is_bridge()];
        (&*method.name, flags, class.first_line(method), class.method_annotations(method).len())
    };
    let expected = [
        ("<init>", [false, false, false], Some(9), 0),
        ("compareTo", [false, false, false], Some(20), 1),
        ("größe𝒳", [true, true, false], None, 0),
        ("compareTo", [false, false, true], Some(7), 1),
    ];
    assert_eq!(class.methods().iter().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn constants_are_replaced_wherever_they_occur() {
    let renamed = replace_in_constants(&fixture("Described"), &[("Described", "Longer$Name")]);
    let renamed = renamed.unwrap();
    let class = ClassFile::parse(&renamed).unwrap();
    assert_eq!(class.name(), "weaving/Longer$Name");
    assert_eq!(class.methods()[1].descriptor, "(Lweaving/Longer$Name;)I");
}
