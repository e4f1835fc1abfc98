//! Writes the part of a driver that keeps and shows what a call gave: its result and its outputs.

use super::{FIELD_STRIDE, Writer};
use crate::check::generate::api::{
    Callee, Extent, Operation, Parameter, Passing, Returns, Role, Shape, Struct, Success, is_listable,
    is_untyped_pointer,
};

const MAX_FIELDS_SEEN: usize = 8;

fn see_container(element: Option<&Shape>, place: usize, variable: &str) -> String {
    match element {
        Some(Shape::String) => format!("focal_driver::see_strings({place}, {variable});"),
        Some(_) => format!("focal_driver::see_numbers({place}, {variable});"),
        None => format!("focal_see_number({place}, {variable}.size());"),
    }
}

/// The code that shows a number, a string or a container.
fn see(shape: &Shape, place: usize, value: &str) -> Option<String> {
    Some(match shape {
        Shape::Bool | Shape::Integer(_) | Shape::Choice { .. } | Shape::Length { .. } => {
            format!("focal_see_number({place}, (focal_number){value});")
        }
        Shape::Real { .. } => format!("focal_see_real({place}, {value});"),
        Shape::String => format!("focal_driver::see_string({place}, {value});"),
        _ => return None,
    })
}

/// The code that shows what the callee left in a reference.
pub(super) fn see_reference(parameter: &Parameter, place: usize, variable: &str) -> Option<String> {
    match &parameter.shape {
        Shape::Iostream if !parameter.spelt.contains("istringstream") => {
            let text = see(&Shape::String, place, &format!("{variable}.str()"))?;
            Some(format!("if ({variable}.tellp() > 0) {text}"))
        }
        Shape::Container(it) => {
            Some(see_container(Some(&it.shape).filter(|it| is_listable(&parameter.spelt, it)), place, variable))
        }
        shape => see(shape, place, variable),
    }
}

impl Writer<'_> {
    pub(super) fn keep_result(&mut self, operation: &Operation, call: &str) {
        let class_spelt = |class: &usize| &self.api.classes[*class].spelt;
        let made = |class: &usize| {
            let size = if self.api.classes[*class].is_complete {
                format!("sizeof({})", class_spelt(class))
            } else {
                "1".into()
            };
            format!("focal_made(0, focal_result, {size}, {class}, {}, 1);", u8::from(operation.returns_const()))
        };
        let pointer = |value: &str| format!("const void *focal_result = (const void *)({value});");
        let (keep, show) = match &operation.returns {
            Returns::Nothing => (format!("{call};"), String::new()),
            Returns::Other => (format!("(void)({call});"), "focal_adopt_blocks();".into()),
            Returns::Number { shape: Shape::Real { .. }, .. } => {
                (format!("double focal_result = {call};"), "focal_see_real(0, focal_result);".into())
            }
            Returns::Number { .. } => (
                format!("focal_number focal_result = (focal_number)({call});"),
                "focal_see_number(0, focal_result);".into(),
            ),
            Returns::Text => (pointer(call), "focal_see_text(0, (const char *)focal_result);".into()),
            Returns::Pointer => (pointer(call), "focal_see_pointer(0, focal_result);".into()),
            Returns::String => {
                (format!("auto &&focal_result = {call};"), "focal_driver::see_string(0, focal_result);".into())
            }
            Returns::Parts(parts) => {
                let see_part = |((access, shape), nth): (&(String, Shape), usize)| {
                    see(shape, nth * FIELD_STRIDE, &format!("focal_result{access}"))
                };
                let all: String = parts.iter().zip(1..).filter_map(see_part).collect();
                let declared = if self.is_cpp { "auto &&" } else { "__auto_type" };
                (format!("{declared} focal_result = {call};"), format!("focal_adopt_blocks(); {all}"))
            }
            Returns::Container(element) => {
                let see = see_container(element.as_ref(), 0, "focal_result");
                (format!("auto &&focal_result = {call};"), format!("focal_adopt_blocks(); {see}"))
            }
            Returns::Object { class, .. } if matches!(operation.callee, Callee::Constructor) => {
                (pointer(&format!("new {call}")), made(class))
            }
            Returns::Object { class, passing: Passing::Pointer } => (pointer(call), made(class)),
            Returns::Object { class, .. } if self.is_cpp => {
                (pointer(&format!("new {}({call})", class_spelt(class))), made(class))
            }
            Returns::Object { class, .. } => {
                let spelt = class_spelt(class);
                let room = format!("{spelt} *focal_result = focal_room(sizeof *focal_result, FOCAL_SURE);");
                (
                    format!("{spelt} focal_value = {call};"),
                    format!("{room} *focal_result = focal_value; {}", made(class)),
                )
            }
            Returns::Shared { class } => {
                let keep = format!("auto &focal_share = *focal_driver::values<{}>(1);", operation.returns_spelt);
                (
                    format!("auto focal_result = {call};"),
                    format!("{keep} focal_share = focal_result; focal_shared(focal_result.get(), {class});"),
                )
            }
            Returns::Unique { class } => (pointer(&format!("({call}).release()")), made(class)),
        };
        self.line(format!("{keep}\n    focal_leave(0);\n    {show}"));
    }

    pub(super) fn see_output(&mut self, operation: &Operation, parameter: &Parameter, place: usize, variable: &str) {
        let has_succeeded = match &operation.returns {
            Returns::Number { success: Success::Zero, .. } => "focal_result == 0",
            Returns::Number { success: Success::NotZero, .. } => "focal_result != 0",
            Returns::Number { success: Success::NotNegative, .. } => "focal_result >= 0",
            _ => "1",
        };
        if let Some(index) = self.api.fields_shown(&parameter.shape) {
            self.see_fields(index, place, variable);
        }
        let code = match &parameter.shape {
            Shape::Object { class, role: Role::Initializes, .. } => {
                return self.line(format!("focal_made({place}, {variable}, 1, {class}, 0, {has_succeeded});"));
            }
            Shape::Object { class, role: Role::Receives, .. } => {
                return self.line(format!("focal_made({place}, *{variable}, 1, {class}, 0, {has_succeeded});"));
            }
            Shape::LengthPointer { .. } => format!("focal_see_number({place}, *{variable});"),
            Shape::Buffer { element, is_const: false, extent: Extent::One } => match () {
                _ if let Some(code) = see(&element.shape, place, &format!("*{variable}")) => code,
                _ if is_untyped_pointer(&element.spelt) => format!("focal_see_item({place}, *{variable});"),
                _ => return,
            },
            shape @ Shape::Buffer { is_const: false, .. } if shape.holds_bytes() => {
                format!("focal_see_buffer({place}, {variable});")
            }
            _ => return,
        };
        self.line(format!("if (focal_is_readable({variable})) {code}"));
    }

    fn see_fields(&mut self, index: usize, place: usize, variable: &str) {
        let Struct { spelt, fields, .. } = &self.api.structs[index];
        let is_whole_number = |it: &(&Parameter, usize)| !matches!(it.0.shape, Shape::Real { .. } | Shape::String);
        let see_field = |(field, nth): (&Parameter, usize)| {
            see(&field.shape, place + nth * FIELD_STRIDE, &format!("(({spelt} *){variable})->{}", field.name))
        };
        let all: String =
            fields.iter().zip(1..).filter(is_whole_number).filter_map(see_field).take(MAX_FIELDS_SEEN).collect();
        self.line(format!("if (focal_is_readable({variable})) {{ {all}}}"));
    }
}
