"""What the package declares to ctypes, against warpfit.h and the command."""

import ctypes
import re
import subprocess
from typing import Literal, get_args, get_origin

import pytest
from warpfit import _layout, _library

LAYOUTS = [value for value in vars(_layout).values() if isinstance(value, _layout.Layout)]
RESULTS = [
    value
    for name, value in vars(_library).items()
    if name.startswith("wf_") and issubclass(value, ctypes.Structure)
]
SCALARS = {
    "bool": ctypes.c_bool,
    "double": ctypes.c_double,
    "float": ctypes.c_float,
    "size_t": ctypes.c_size_t,
    "uint32_t": ctypes.c_uint32,
    "uint64_t": ctypes.c_uint64,
}


@pytest.fixture
def header(root):
    return re.sub(r"/\*.*?\*/", "", (root / "host/include/warpfit.h").read_text(), flags=re.S)


def members(header, kind, name):
    return re.search(rf"typedef {kind} {name} {{(.*?)}}", header, re.S)[1]


def agree(header, declaration, c_type):
    if "*" in declaration:
        return c_type in (ctypes.c_void_p, ctypes.c_char_p) or hasattr(c_type, "contents")
    if "[" in declaration:
        return issubclass(c_type, ctypes.Array)
    name = declaration.split()[0]
    return c_type is (ctypes.c_uint32 if f"typedef enum {name} " in header else SCALARS[name])


def test_structs_have_the_compilers_layout(root, header):
    claims = ["#include <warpfit.h>"]
    for struct in [*(layout.struct for layout in LAYOUTS), *RESULTS]:
        name = struct.__name__
        declared = members(header, "struct", name).split(";")[:-1]
        assert [re.search(r"(\w+)(\[.*)?$", d)[1] for d in declared] == list(dict(struct._fields_))
        claims.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(struct)}, "");')
        for declaration, (field, c_type) in zip(declared, struct._fields_, strict=True):
            assert agree(header, declaration, c_type), (name, field)
            offset = getattr(struct, field).offset
            claims.append(f'_Static_assert(offsetof({name}, {field}) == {offset}, "");')
    compiler = ["cc", "-fsyntax-only", f"-I{root}/host/include", "-xc", "-"]
    subprocess.run(compiler, input="\n".join(claims), text=True, check=True)


def test_functions_have_the_headers_prototypes(header):
    for name, c_types in _library.PROTOTYPES.items():
        result, parameters = re.search(rf"^(.*)\b{name}\(([^)]*)\)", header, re.M).groups()
        declared = [result, *([] if parameters == "void" else parameters.split(","))]
        for declaration, c_type in zip(declared, c_types, strict=True):
            assert agree(header, declaration, c_type), (name, declaration)


def test_choices_are_the_commands_and_fill_their_enums(header, cpu_only):
    commands = ["word2vec", "glove", "graph", "regress", "svm train", "svm predict"]
    helps = "".join(cpu_only.run(*command.split(), "--help").stdout for command in commands)
    choices = [
        (layout.struct.__name__, field, get_args(hint))
        for layout in LAYOUTS
        for field, hint in layout.hints.items()
        if get_origin(hint) is Literal
    ]
    assert choices
    for struct, field, names in choices:
        assert f"--{field.replace('_', '-')} {'|'.join(names)}" in helps
        enum = re.search(rf"(\w+) {field};", members(header, "struct", struct))[1]
        assert members(header, "enum", enum).count("=") == len(names), enum
