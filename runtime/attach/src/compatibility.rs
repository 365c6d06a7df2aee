//! Refuses a JVM that could not run the agent, before anything is sent to it.

use elf::endian::AnyEndian;
use elf::{ElfBytes, abi};

use crate::target::Target;
use crate::{Cause, Library};

/// Whether any agent of this build's kind could run there. What cannot be read passes, here and below:
/// the JVM's own loader then has the last word.
pub(crate) fn check_platform(target: &Target, library: &Library) -> Result<(), Cause> {
    let is_musl = |name: &str| {
        name.starts_with("ld-musl-") || name.starts_with("libc.musl-") || name == "libc.so"
    };
    if cfg!(target_env = "gnu") && target.process.library(is_musl).is_some() {
        return Err(Cause::Musl);
    }
    let libjvm = target.process.libjvm().and_then(|path| target.root.read_up_to(path, 20));
    match (libjvm.as_deref().and_then(architecture), architecture(library.bytes)) {
        (Some(target), Some(agent)) if target != agent => {
            Err(Cause::Architecture { target, agent })
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_versions(target: &Target, library: &Library) -> Result<(), Cause> {
    if let Some(&old @ ..8) = target.version_numbers().first() {
        return Err(Cause::TooOld(old));
    }
    let libc = target.process.library(|name| name == "libc.so.6" || name.starts_with("libc-2."));
    let offered = libc.and_then(|path| newest_glibc(&target.root.read(path)?));
    match (offered, newest_glibc(library.bytes)) {
        (Some(offered), Some(needed)) if offered < needed => {
            Err(Cause::OldGlibc(format!("2.{needed}")))
        }
        _ => Ok(()),
    }
}

fn architecture(header: &[u8]) -> Option<String> {
    let machine = *header.strip_prefix(&abi::ELFMAGIC)?.get(14..)?.first_chunk()?;
    let big_endian = header[abi::EI_DATA] == abi::ELFDATA2MSB;
    Some(match if big_endian { u16::from_be_bytes(machine) } else { u16::from_le_bytes(machine) } {
        abi::EM_X86_64 => "x86-64".into(),
        abi::EM_AARCH64 => "aarch64".into(),
        abi::EM_386 => "32-bit x86".into(),
        abi::EM_ARM => "32-bit Arm".into(),
        other => format!("ELF machine {other}"),
    })
}

/// The highest N of the symbol versions `GLIBC_2.N` that a library defines or needs.
fn newest_glibc(library: &[u8]) -> Option<u32> {
    let file = ElfBytes::<AnyEndian>::minimal_parse(library).ok()?;
    let (names, _) = file.section_data(&file.section_header_by_name(".dynstr").ok()??).ok()?;
    let minor = |name: &[u8]| {
        str::from_utf8(name.strip_prefix(b"GLIBC_2.")?).ok()?.split('.').next()?.parse().ok()
    };
    names.split(|&byte| byte == 0).filter_map(minor).max()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::process::Process;

    #[test]
    fn this_program_fits_its_own_libc() {
        let process = Process::read(std::process::id()).unwrap();
        let libc = fs::read(
            process
                .library(|name| name.starts_with("libc.so") || name.starts_with("libc-"))
                .unwrap(),
        );
        let (libc, program) = (libc.unwrap(), fs::read("/proc/self/exe").unwrap());
        assert_eq!(architecture(&libc).unwrap(), architecture(&program).unwrap());
        assert!((17..=newest_glibc(&libc).unwrap()).contains(&newest_glibc(&program).unwrap()));
        assert_eq!((architecture(&libc[..19]), newest_glibc(&libc[..200])), (None, None));
    }
}
