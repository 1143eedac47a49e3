#include "unwind/runtimes/python/releases.h"

#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "symbols/exports.h"

#define FRAME_OBJECTS                                                                  \
	.thread_id = 176, .thread_frame = 24, .frame_size = 112, .frame_previous = 24, \
	.frame_code = 32, .code_size = 128, .code_name = 112, .code_file = 104,        \
	.code_first_line = 40, .code_lines = 120, .ascii_text = 48, .compact_text = 72

#define INLINE_FRAMES .frame_place = 56, .code_name = 120, .code_file = 112, .code_lines = 136

#define FROM_3_12                                                                   \
	INLINE_FRAMES, .frame_previous = 8, .frame_code = 0, .code_first_line = 68, \
		       .ascii_text = 40, .compact_text = 56

/* From each release's headers. Its patch releases keep these, since extensions are built on them. */
static const struct python_offsets releases[] = {
	{ 9, FRAME_OBJECTS, .frame_place = 104, .frame_top = 72 },
	{ 10, FRAME_OBJECTS, .frame_place = 96, .frame_top = 80 },
	{ 11, INLINE_FRAMES, .thread_id = 152, .thread_cframe = 56, .cframe_frame = 8,
	  .cframe_previous = 16, .frame_size = 72, .frame_previous = 48, .frame_code = 32,
	  .frame_owner = 69, .frame_is_entry = 68, .code_size = 176, .code_first_line = 72,
	  .code_first_traceable = 168, .code_bytecode = 184, .ascii_text = 48, .compact_text = 72 },
	{ 12, FROM_3_12, .thread_id = 136, .thread_cframe = 56, .cframe_frame = 0,
	  .cframe_previous = 8, .frame_size = 72, .frame_owner = 70, .code_size = 184,
	  .code_first_traceable = 176, .code_bytecode = 192 },
	{ 13, FROM_3_12, .thread_id = 152, .thread_frame = 72, .frame_size = 72, .frame_owner = 70,
	  .code_size = 192, .code_first_traceable = 184, .code_bytecode = 200 },
	{ 14, FROM_3_12, .thread_id = 152, .thread_frame = 72, .frame_size = 80, .frame_owner = 74,
	  .code_size = 200, .code_first_traceable = 192, .code_bytecode = 208 },
};

const struct python_offsets *python__offsets(unsigned int minor)
{
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		if (releases[i].minor == minor)
			return &releases[i];
	}
	return NULL;
}

static bool exports(struct binary *binary, const char *name)
{
	return binary__find_export(binary, name, &(struct export){ 0 });
}

/* Only 3.11 and later say what they are. Each of the two before has brought a new function. */
static unsigned int find_minor(struct binary *binary)
{
	struct export version;
	uint64_t hex;

	if (binary__find_export(binary, "Py_Version", &version))
		return binary__read(binary, version.address, &hex, sizeof(hex)) && hex >> 24 == 3 ?
			       hex >> 16 & 0xff :
			       0;
	if (exports(binary, "PyGC_Enable"))
		return 10;
	return exports(binary, "PyCMethod_New") ? 9 : 0;
}

/* The options that make objects larger. */
static const char *unusual_build(struct binary *binary, unsigned int minor)
{
	if (gelf_getclass(binary__elf(binary)) != ELFCLASS64)
		return " (32-bit)";
	if (exports(binary, "_Py_DecRefShared"))
		return " (free-threaded)";
	return minor < 13 && exports(binary, "_Py_ForgetReference") ? " (tracing references)" : "";
}

int python__recognize(struct binary *binary, struct runtime_build *build)
{
	struct export evaluator, code_type;
	struct python_layout *facts;
	const char *unusual;
	unsigned int minor;

	/* A program can have a copy of a library's variable, but never of its function. */
	if (!binary__find_export(binary, "PyEval_EvalFrameEx", &evaluator) ||
	    !binary__find_export(binary, "PyCode_Type", &code_type))
		return -ENOENT;
	minor = find_minor(binary);
	unusual = unusual_build(binary, minor);
	if (minor)
		snprintf(build->version, sizeof(build->version), "3.%u%s", minor, unusual);
	else
		snprintf(build->version, sizeof(build->version), "before 3.9");
	if (!python__offsets(minor) || *unusual ||
	    !binary__find_export(binary, "_PyEval_EvalFrameDefault", &evaluator))
		return -ENOTSUP;

	facts = malloc(sizeof(*facts));
	if (!facts)
		return -ENOMEM;
	*facts = (struct python_layout){ code_type.address, evaluator.address,
					 (uint32_t)evaluator.size, *python__offsets(minor) };
	build->facts = facts;
	return 0;
}
