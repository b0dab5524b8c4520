//! What the native engine adds to the C: one way in for every design, and calls back to the host.

use std::fmt::Write;

use super::{CType, Failure, Writer};
use crate::fixed::MAX_BITS;
use crate::ir::PortKind;
use crate::lower::Id;

impl Writer<'_> {
    /// `sim::native` declares the same layout.
    pub(super) fn host_state(&self) -> String {
        if !self.is_hosted {
            return String::new();
        }
        "    struct millrace_host {\n        uint64_t patience;\n        const uint8_t *has_more;\n        void *value, *context;\n        \
         int (*call)(void *context, int number, const void *const *operands, void *result);\n    } host;\n"
            .into()
    }

    /// The host's call gives 0 if a black box's model fails, and keeps the reason.
    pub(super) fn call_host(&mut self, id: Id, has_result: bool) {
        let cell = &self.program.graph[id];
        let types: Vec<_> = cell.args[1..].iter().map(|&arg| self.program.graph[arg].ty).collect();
        let boxed =
            |(&arg, &ty): (&Id, _)| format!("({}[]){{{}}}, ", self.type_name(CType::of(ty)), self.value(arg));
        let operands: String = cell.args[1..].iter().zip(&types).map(boxed).collect();
        self.hooks.calls.push((cell.origin.unwrap_or(Id::FALSE), types));
        let (result, ty) = (format!("result{}", id.index()), self.type_name(CType::of(cell.ty)));
        self.put(format!("{ty} {result};"));
        let call = format!(
            "!s->host.call(s->host.context, {}, (const void *[]){{{operands}0}}, &{result})",
            self.hooks.calls.len()
        );
        self.fail(&call, Failure::Call, None);
        if has_result {
            self.define(id, &result);
        }
    }

    pub(super) fn host_functions(&self) -> String {
        if !self.is_hosted {
            return String::new();
        }
        let (mut before, mut after) = (String::new(), String::new());
        for (id, port) in self.design.ports.iter_enumerated() {
            let ([name, count], slot) = (&self.members[id], format!("slots[{}]", id.index()));
            if matches!(port.kind, PortKind::ArgIn | PortKind::ArgOut) {
                _ = writeln!(before, "    memcpy(&p.{name}, {slot}.data, sizeof p.{name});");
                _ = writeln!(after, "    memcpy({slot}.data, &p.{name}, sizeof p.{name});");
                continue;
            }
            _ = writeln!(before, "    p.{name} = {slot}.data;");
            if port.kind.is_stream() {
                _ = writeln!(before, "    p.{count} = {slot}.count;");
                _ = writeln!(after, "    {slot}.count = p.{count};");
            }
        }
        let others = if self.threads() > 0 {
            "    for (int k = 0; k < s->other_count; k++) *stops++ = s->others[k];\n"
        } else {
            ""
        };
        let prefix = &self.prefix;
        format!(
            "\n\nstruct millrace_slot {{ void *data; size_t count; }};\n\
             size_t millrace_size(void) {{ return sizeof({prefix}_state); }}\n\
             void millrace_start(void *s) {{ {prefix}_reset(s); }}\n\
             /* `stops` gets the failure, and then where each thread stands. */\n\
             int millrace_step(void *state, const struct millrace_host *host, struct millrace_slot *slots, int *stops) {{\n    \
             {prefix}_state *s = state;\n    {prefix}_ports p;\n    s->host = *host;\n{before}    \
             const int status = {prefix}_run(s, &p);\n{after}    *stops++ = s->fault;\n    *stops++ = s->resume;\n{others}    \
             *stops = 0;\n    return status;\n}}"
        )
    }
}

/// The most bytes of a value that a failure records.
pub const FAILURE_BYTES: usize = 2 * MAX_BITS as usize / 8 + 16;
