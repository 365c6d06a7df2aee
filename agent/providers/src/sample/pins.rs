//! What keeps a virtual thread on its carrier while it waits.

use jscript_inspect::Inspector;
use jscript_jvm::{Frame, Jni, ThreadState, jdk_version};
use jscript_weaver::holds_monitor_at;

const FIRST_JDK_WITH_FREE_MONITORS: u32 = 24;
const ACC_SYNCHRONIZED: u16 = 0x20;
const ACC_NATIVE: u16 = 0x100;

/// For a mounted thread that waits, such as `synchronized in a.B.c`. `None` if it is about to leave.
pub fn pin(
    inspector: &Inspector,
    jni: Jni,
    state: ThreadState,
    frames: &[Frame],
) -> Option<String> {
    let (tool, monitors_pin) = (&inspector.tool, jdk_version() < FIRST_JDK_WITH_FREE_MONITORS);
    let named = |&frame: &Frame| Some((inspector.stacks.get(jni, frame.method)?.text, frame));
    let is_in_block = |frame: Frame| {
        let code = tool.bytecode(frame.method).zip(usize::try_from(frame.location).ok());
        code.is_some_and(|(code, offset)| holds_monitor_at(&code, offset))
    };
    // The innermost is the wait itself, if it is native.
    let is_mechanics = |name: &str| {
        ["java.lang.Object.wait", "jdk.internal.misc.Unsafe.park", "jdk.internal.vm."]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let mut callers = frames.iter().filter_map(named).filter(|(name, _)| !is_mechanics(name));
    let found = callers.clone().find_map(|(name, frame)| {
        let access = tool.method_access(frame.method);
        if let Some(class) = name.strip_suffix(".<clinit>") {
            Some(format!("the initialiser of {class}"))
        } else if access & ACC_NATIVE != 0 {
            Some(format!("native code in {name}"))
        } else {
            let is_held = monitors_pin && (access & ACC_SYNCHRONIZED != 0 || is_in_block(frame));
            is_held.then(|| format!("synchronized in {name}"))
        }
    });
    let is_entering = monitors_pin && state.name() == Some("BLOCKED");
    found.or_else(|| {
        callers.next().filter(|_| is_entering).map(|(name, _)| format!("synchronized in {name}"))
    })
}
