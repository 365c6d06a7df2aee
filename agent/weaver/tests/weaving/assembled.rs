//! Builds a class `Made` from raw bytecode, for shapes that javac does not write.

/// Constants that every such class has.
pub const STRING_BUILDER: u8 = 8;
/// `StringBuilder(String)`
pub const CONSTRUCTOR: u8 = 12;
/// `"Made"`
pub const TEXT: u8 = 13;

/// A public static method `()I`.
#[derive(Default)]
pub struct Method {
    pub name: &'static str,
    pub code: Vec<u8>,
    /// The offsets of its frames, all without locals or stack.
    pub frames: Vec<u16>,
}

impl Method {
    pub fn new(name: &'static str, parts: &[&[u8]]) -> Self {
        Self { name, code: parts.concat(), frames: Vec::new() }
    }

    pub fn with_frames(self, frames: &[u16]) -> Self {
        Self { frames: frames.into(), ..self }
    }
}

fn short(value: usize) -> [u8; 2] {
    u16::try_from(value).unwrap().to_be_bytes()
}

fn utf8(text: &str) -> Vec<u8> {
    [&[1][..], &short(text.len()), text.as_bytes()].concat()
}

fn attribute(name: usize, body: &[u8]) -> Vec<u8> {
    [&short(name)[..], &(body.len() as u32).to_be_bytes(), body].concat()
}

/// `filler` is a number of unused constants.
pub fn class(major_version: u8, methods: &[Method], filler: usize) -> Vec<u8> {
    let mut pool = vec![
        utf8("Made"),
        vec![7, 0, 1],
        utf8("java/lang/Object"),
        vec![7, 0, 3],
        utf8("Code"),
        utf8("()I"),
        utf8("java/lang/StringBuilder"),
        vec![7, 0, 7],
        utf8("<init>"),
        utf8("(Ljava/lang/String;)V"),
        vec![12, 0, 9, 0, 10],
        vec![10, 0, STRING_BUILDER, 0, 11],
        vec![8, 0, 1],
        utf8("StackMapTable"),
    ];
    let mut members = short(methods.len()).to_vec();
    for method in methods {
        pool.push(utf8(method.name));
        let mut table = short(method.frames.len()).to_vec();
        let mut next = 0;
        for &offset in &method.frames {
            table.push(251);
            table.extend((offset - next).to_be_bytes());
            next = offset + 1;
        }
        let length = (method.code.len() as u32).to_be_bytes();
        let mut code = [&[0, 4, 0, 2][..], &length, &method.code, &[0, 0]].concat();
        code.extend(short(usize::from(next > 0)));
        code.extend(if next > 0 { attribute(14, &table) } else { Vec::new() });
        members.extend([[0, 9], short(pool.len()), [0, 6], [0, 1]].concat());
        members.extend(attribute(5, &code));
    }
    pool.resize(pool.len() + filler, vec![3, 0, 0, 0, 0]);
    let minor_version = if major_version == 45 { 3 } else { 0 };
    let header = [0xca, 0xfe, 0xba, 0xbe, 0, minor_version, 0, major_version];
    let names = [0, 0x21, 0, 2, 0, 4, 0, 0, 0, 0];
    [&header[..], &short(pool.len() + 1), &pool.concat(), &names, &members, &[0, 0]].concat()
}
