//! The opcodes that the weaver names, and what is fixed about every opcode (JVMS chapter 6).

pub const ACONST_NULL: u8 = 1;
pub const ICONST_0: u8 = 3;
pub const LCONST_0: u8 = 9;
pub const BIPUSH: u8 = 16;
pub const SIPUSH: u8 = 17;
pub const LDC_W: u8 = 19;
pub const ILOAD: u8 = 21;
pub const ALOAD: u8 = 25;
pub const ILOAD_0: u8 = 26;
pub const ALOAD_3: u8 = 45;
pub const ISTORE: u8 = 54;
pub const ASTORE: u8 = 58;
pub const ISTORE_0: u8 = 59;
pub const ASTORE_3: u8 = 78;
pub const LASTORE: u8 = 80;
pub const AASTORE: u8 = 83;
pub const POP: u8 = 87;
pub const POP2: u8 = 88;
pub const DUP: u8 = 89;
pub const DUP_X2: u8 = 91;
pub const DUP2: u8 = 92;
pub const DUP2_X1: u8 = 93;
pub const DUP2_X2: u8 = 94;
pub const SWAP: u8 = 95;
pub const IINC: u8 = 132;
pub const I2L: u8 = 133;
pub const F2D: u8 = 141;
pub const IFEQ: u8 = 153;
pub const GOTO: u8 = 167;
pub const JSR: u8 = 168;
pub const RET: u8 = 169;
pub const TABLESWITCH: u8 = 170;
pub const LOOKUPSWITCH: u8 = 171;
pub const IRETURN: u8 = 172;
pub const RETURN: u8 = 177;
pub const GETSTATIC: u8 = 178;
pub const PUTSTATIC: u8 = 179;
pub const GETFIELD: u8 = 180;
pub const PUTFIELD: u8 = 181;
pub const INVOKEVIRTUAL: u8 = 182;
pub const INVOKESPECIAL: u8 = 183;
pub const INVOKESTATIC: u8 = 184;
pub const INVOKEINTERFACE: u8 = 185;
pub const INVOKEDYNAMIC: u8 = 186;
pub const NEW: u8 = 187;
pub const NEWARRAY: u8 = 188;
pub const ANEWARRAY: u8 = 189;
pub const ATHROW: u8 = 191;
pub const MONITORENTER: u8 = 194;
pub const MONITOREXIT: u8 = 195;
pub const WIDE: u8 = 196;
pub const MULTIANEWARRAY: u8 = 197;
pub const IFNULL: u8 = 198;
pub const IFNONNULL: u8 = 199;
pub const GOTO_W: u8 = 200;
pub const JSR_W: u8 = 201;

/// The operand of `newarray` for `long`.
pub const T_LONG: u8 = 11;

/// `None` for switches, `wide` and unknown opcodes.
pub fn length(opcode: u8) -> Option<usize> {
    Some(match opcode {
        TABLESWITCH | LOOKUPSWITCH | WIDE | 202.. => return None,
        BIPUSH | 18 | ILOAD..=ALOAD | ISTORE..=ASTORE | RET | NEWARRAY => 2,
        SIPUSH | LDC_W | 20 | IINC | IFEQ..=JSR | GETSTATIC..=INVOKESTATIC => 3,
        NEW | ANEWARRAY | 192 | 193 | IFNULL | IFNONNULL => 3,
        MULTIANEWARRAY => 4,
        INVOKEINTERFACE | INVOKEDYNAMIC | GOTO_W | JSR_W => 5,
        _ => 1,
    })
}

/// The slots popped and pushed by an instruction whose effect does not depend on its operands,
/// and which neither moves values about nor touches a local.
pub fn stack_effect(opcode: u8) -> (usize, usize) {
    // In the arithmetic groups, odd opcodes work on `long` or `double`.
    let width = 1 + usize::from(opcode % 2);
    match opcode {
        // Constants.
        9 | 10 | 14 | 15 | 20 => (0, 2),
        1..=19 => (0, 1),
        // Array loads, then stores.
        47 | 49 => (2, 2),
        46..=53 => (2, 1),
        LASTORE | 82 => (4, 0),
        79..=86 => (3, 0),
        POP => (1, 0),
        POP2 => (2, 0),
        // Binary operators, negation, then shifts.
        96..=115 | 126..=131 => (2 * width, width),
        116..=119 => (width, width),
        120..=125 => (width + 1, width),
        // Conversions and comparisons.
        I2L | 135 | 140 | F2D => (1, 2),
        134 | 139 | 145..=147 => (1, 1),
        136 | 137 | 142 | 144 | 149 | 150 => (2, 1),
        138 | 143 => (2, 2),
        148 | 151 | 152 => (4, 1),
        // Branches on one value, then on two.
        IFEQ..=158 | IFNULL | IFNONNULL | TABLESWITCH | LOOKUPSWITCH => (1, 0),
        159..=166 => (2, 0),
        // With `arraylength`, `checkcast` and `instanceof`.
        NEWARRAY | ANEWARRAY | 190 | 192 | 193 => (1, 1),
        MONITORENTER | MONITOREXIT => (1, 0),
        _ => (0, 0),
    }
}
