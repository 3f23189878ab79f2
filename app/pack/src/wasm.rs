//! Makes a WebAssembly module smaller to ship, without changing what it does.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, ExportSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, CustomSectionReader, ExportSectionReader, FunctionSectionReader, KnownCustom, Name, Parser,
    Payload, TypeRef,
};

/// A crate under Leptos exports a name that holds a hash of where it was built. Nothing on the page uses it.
const PATH_MARKER: &str = "_WASM_SPLIT_MARKER_";

/// Drops the custom sections and that export, and sorts the functions by name.
///
/// gzip looks back only 32 KiB. Side by side, the many instances of one generic function cost next to nothing.
pub fn arranged(module: &[u8]) -> Result<Vec<u8>, Error> {
    let (mut imported, mut bodies, mut names) = (0, Vec::new(), HashMap::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            Payload::CustomSection(section) => names.extend(function_names(&section)?),
            _ => {}
        }
    }
    let mut order: Vec<usize> = (0..bodies.len()).collect();
    order.sort_by_key(|&own| (names.get(&(imported + own)), bodies[own].len()));
    let mut indexes: Vec<u32> = (0..(imported + bodies.len()) as u32).collect();
    order.iter().enumerate().for_each(|(place, &own)| indexes[imported + own] = (imported + place) as u32);
    let mut out = Module::new();
    Arrangement { order, indexes }.parse_core_module(&mut out, Parser::new(0), module)?;
    Ok(out.finish())
}

/// By index, and without the hash that tells instances apart.
fn function_names<'a>(section: &CustomSectionReader<'a>) -> Result<Vec<(usize, &'a str)>, Error> {
    let (KnownCustom::Name(parts), mut names) = (section.as_known(), Vec::new()) else { return Ok(Vec::new()) };
    for part in parts {
        let Name::Function(functions) = part? else { continue };
        for function in functions {
            let wasmparser::Naming { index, name } = function?;
            names.push((index as usize, name.rsplit_once("::h").map_or(name, |(stem, _)| stem)));
        }
    }
    Ok(names)
}

struct Arrangement {
    /// The module's own functions, as they are to stand.
    order: Vec<usize>,
    /// For each function, the imported ones too, its new index.
    indexes: Vec<u32>,
}

impl Reencode for Arrangement {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.indexes[index as usize])
    }

    fn parse_function_section(
        &mut self,
        out: &mut FunctionSection,
        section: FunctionSectionReader,
    ) -> Result<(), Error> {
        let types = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.order.iter().for_each(|&own| _ = out.function(types[own]));
        Ok(())
    }

    fn parse_code_section(&mut self, out: &mut CodeSection, section: CodeSectionReader) -> Result<(), Error> {
        let bodies = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.order.clone().into_iter().try_for_each(|own| self.parse_function_body(out, bodies[own].clone()))
    }

    fn parse_export_section(&mut self, out: &mut ExportSection, section: ExportSectionReader) -> Result<(), Error> {
        for export in section {
            let export = export?;
            if !export.name.starts_with(PATH_MARKER) {
                self.parse_export(out, export)?;
            }
        }
        Ok(())
    }

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader) -> Result<(), Error> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use wasm_encoder::*;

    /// One import, and functions of the given types that each call one index. `run` is exported.
    fn module(functions: [(u32, u32); 2], run: u32) -> Module {
        let (mut types, mut imports, mut exports) = (TypeSection::new(), ImportSection::new(), ExportSection::new());
        (0..2).for_each(|_| types.ty().function([], []));
        imports.import("host", "log", EntityType::Function(0));
        exports.export("run", ExportKind::Func, run);
        let (mut declared, mut code, mut module) = (FunctionSection::new(), CodeSection::new(), Module::new());
        for (kind, called) in functions {
            let mut function = Function::new([]);
            function.instructions().call(called).end();
            declared.function(kind);
            code.function(&function);
        }
        module.section(&types).section(&imports).section(&declared).section(&exports).section(&code);
        module
    }

    #[test]
    fn the_place_of_the_build_leaves_no_mark() {
        let built_at = |hash: &str| {
            let (mut exports, mut module) = (ExportSection::new(), Module::new());
            exports.export(&format!("_WASM_SPLIT_MARKER_{hash}"), ExportKind::Global, 0);
            exports.export("memory", ExportKind::Memory, 0);
            module.section(&exports);
            super::arranged(&module.finish()).unwrap()
        };
        assert_eq!(built_at("732e786d"), built_at("dadc3f86"));
        assert!(built_at("732e786d").windows(6).any(|name| name == b"memory"));
    }

    #[test]
    fn functions_change_places_with_their_types_callers_and_exports() {
        let (mut map, mut names, mut before) = (NameMap::new(), NameSection::new(), module([(0, 2), (1, 0)], 1));
        map.append(1, "run::h01");
        map.append(2, "help::h02");
        names.functions(&map);
        before.section(&names);
        let before = before.finish();
        assert_eq!(super::arranged(&before).unwrap(), module([(1, 0), (0, 1)], 2).finish());
        assert!(super::arranged(&before[..before.len() - 1]).is_err());
    }
}
