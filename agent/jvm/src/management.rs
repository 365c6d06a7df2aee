//! Which lock a thread waits for, and who holds it. JVMTI tells that only to an agent that the JVM
//! started with, so this asks `ThreadMXBean`. Only the agent's own threads use it.

use jni::objects::{JLongArray, JObject, JObjectArray, JValue};
use jni::{Env, jni_sig, jni_str};

use super::calls::{Outcome, attempt, borrow, text};
use super::{Jni, Ref};

#[derive(Clone, Copy)]
pub struct ThreadBean<'a>(Ref<'a>);

#[derive(Clone)]
pub struct Awaited {
    pub class: String,
    /// The id and the name of the thread that holds it.
    pub owner: Option<(u64, String)>,
}

impl<'a> ThreadBean<'a> {
    /// `None` in a runtime image without the module `java.management`.
    pub fn find(jni: Jni<'a>) -> Option<Self> {
        let find = |env: &mut Env| {
            let factory = jni_str!("java/lang/management/ManagementFactory");
            let signature = jni_sig!("()Ljava/lang/management/ThreadMXBean;");
            Ok(env
                .call_static_method(factory, jni_str!("getThreadMXBean"), signature, &[])?
                .l()?
                .into_raw())
        };
        jni.local(attempt(jni, find)?).map(ThreadBean)
    }

    /// What each of these threads waits for. Asks for no stacks, so it does not pause the JVM.
    pub fn awaited(self, jni: Jni, tids: &[u64]) -> Vec<(u64, Awaited)> {
        let ask = |env: &mut Env| {
            let ids = env.new_long_array(tids.len())?;
            ids.set_region(env, 0, &tids.iter().map(|&tid| tid as i64).collect::<Vec<_>>())?;
            let signature = jni_sig!("([J)[Ljava/lang/management/ThreadInfo;");
            let bean = borrow(env, self.0);
            let infos = env
                .call_method(bean, jni_str!("getThreadInfo"), signature, &[JValue::Object(&ids)])?
                .l()?;
            let infos = env.cast_local::<JObjectArray>(infos)?;
            let mut found = Vec::new();
            for (at, &tid) in tids.iter().enumerate() {
                let info = infos.get_element(env, at)?;
                if !info.is_null() {
                    found.extend(awaited(env, &info)?.map(|awaited| (tid, awaited)));
                }
            }
            Ok(found)
        };
        jni.frame(|jni| attempt(jni, ask)).unwrap_or_default()
    }

    /// The threads that the JVM finds deadlocked, and perhaps some that wait for those. Pauses the JVM.
    pub fn deadlocked(self, jni: Jni) -> Vec<u64> {
        let ask = |env: &mut Env| {
            let (bean, method) = (borrow(env, self.0), jni_str!("findDeadlockedThreads"));
            let ids = env.call_method(bean, method, jni_sig!("()[J"), &[])?.l()?;
            if ids.is_null() {
                return Ok(Vec::new());
            }
            let ids = env.cast_local::<JLongArray>(ids)?;
            let mut tids = vec![0; ids.len(env)?];
            ids.get_region(env, 0, &mut tids)?;
            Ok(tids.into_iter().map(|tid| tid as u64).collect())
        };
        jni.frame(|jni| attempt(jni, ask)).unwrap_or_default()
    }
}

fn awaited(env: &mut Env, info: &JObject) -> Outcome<Option<Awaited>> {
    let string = |env: &mut Env, method| {
        let string = env.call_method(info, method, jni_sig!("()Ljava/lang/String;"), &[])?.l()?;
        if string.is_null() { Ok(None) } else { text(env, string).map(Some) }
    };
    // Such as `a.B@1f` or `[I@1f`.
    let Some(name) = string(env, jni_str!("getLockName"))? else { return Ok(None) };
    let class = name.rsplit_once('@').map_or(&*name, |(class, _)| class);
    let class =
        if class.starts_with('[') { jscript_plan::java_type_name(class) } else { class.into() };
    let owner = match string(env, jni_str!("getLockOwnerName"))? {
        Some(name) => {
            let id =
                env.call_method(info, jni_str!("getLockOwnerId"), jni_sig!("()J"), &[])?.j()?;
            Some((id as u64, name))
        }
        None => None,
    };
    Ok(Some(Awaited { class, owner }))
}
