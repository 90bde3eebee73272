// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* Or libiberty.h declares it again, in conflict with glibc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Back references let a short name stand for terabytes of text, so all work is bounded. */
#define LONGEST_CPP_NAME 1024 /* libiberty's own limit, which guards the stack */
#define LONGEST_RUST_NAME 8192
#define LONGEST_RESULT 65536
#define MOST_COMPONENTS 65536

typedef int Demangler(const char *name, int options, demangle_callbackref emit, void *data);
typedef struct demangle_component Component;

typedef struct {
	GString *text;
	jmp_buf too_long;
} Output;

typedef struct {
	void *components;
	size_t size;
	unsigned int visits;
} Tree;

static void append(const char *text, size_t size, void *data)
{
	Output *output = data;

	/* A callback has no other way to stop the demangler. */
	if (output->text->len + size > LONGEST_RESULT)
		longjmp(output->too_long, 1);
	g_string_append_len(output->text, text, (gssize)size);
}

static bool run(Demangler *demangler, const char *name, GString *text)
{
	Output output = { .text = g_string_truncate(text, 0) };

	if (setjmp(output.too_long))
		return false;
	return demangler(name, DMGL_NO_OPTS, append, &output) && text->len;
}

static void visit(Tree *tree, const Component *node)
{
	/* Kinds of leaf that are newer than this code hold other things than components. */
	if ((uintptr_t)node - (uintptr_t)tree->components >= tree->size ||
	    ++tree->visits > MOST_COMPONENTS)
		return;
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		visit(tree, node->u.s_unary_num.sub);
		break;
	default:
		visit(tree, node->u.s_binary.left);
		visit(tree, node->u.s_binary.right);
	}
}

/* libiberty searches a pack expansion without printing, so append() could not stop it there. */
static bool has_costly_pack(const char *name, size_t length)
{
	Tree tree = { .size = 2 * length * sizeof(Component) };
	const Component *root;

	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ"))
		return false;
	root = cplus_demangle_v3_components(name, DMGL_NO_OPTS, &tree.components);
	if (!root)
		return true;
	visit(&tree, root);
	free(tree.components);
	return tree.visits > MOST_COMPONENTS;
}

char *rs_demangle(const char *name)
{
	bool is_itanium = g_str_has_prefix(name, "_Z");
	size_t length = strlen(name);
	GString *text;

	if ((!is_itanium && !g_str_has_prefix(name, "_R")) || length > LONGEST_RUST_NAME)
		return g_strdup(name);
	text = g_string_new(NULL);
	/* Rust first: its older names are also valid C++ names. */
	if (!run(rust_demangle_callback, name, text) &&
	    (!is_itanium || length > LONGEST_CPP_NAME || has_costly_pack(name, length) ||
	     !run(cplus_demangle_v3_callback, name, text)))
		g_string_assign(text, name);
	return g_string_free(text, FALSE);
}
