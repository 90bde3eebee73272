// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding a node's children, whether it has a few or thousands. */
#include "analysis/stacks/call_tree.h"
#include "support/suite.h"

static const RsFunctionId widths[] = { 1, RS_NEAR_CHILDREN, RS_NEAR_CHILDREN + 1, 3000 };

/* Each child is called once, and calls function 1 once. */
static RsNodeId add_tree(RsCallTree *tree, RsFunctionId first, RsFunctionId count)
{
	RsNodeId root = rs_tree_add_root(tree, 0);

	for (RsFunctionId function = first; function < first + count; function++) {
		RsNodeId child = rs_tree_child(tree, root, function);
		RsNodeId leaf = rs_tree_child(tree, child, 1);

		tree->nodes[child].calls++;
		tree->nodes[leaf].calls++;
	}
	return root;
}

static void grafted_children_are_found_once_each(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
		RsFunctionId width = widths[i], shift = width / 2, n_children = 0;
		RsCallTree tree;
		RsNodeId root;

		set_case("%u children", width);
		rs_tree_init(&tree);
		root = add_tree(&tree, 1, width);
		rs_tree_graft(&tree, add_tree(&tree, 1 + shift, width), root);
		/* This one reuses the nodes that the graft has freed. */
		add_tree(&tree, 1, width);

		for (RsFunctionId function = 1; function <= width + shift; function++) {
			RsNodeId child = rs_tree_find(&tree, root, function);
			int calls = (function <= width) + (function > shift);

			expect_int(tree.nodes[child].calls, calls);
			expect_int(tree.nodes[rs_tree_find(&tree, child, 1)].calls, calls);
		}
		expect_int(rs_tree_find(&tree, root, width + shift + 1), 0);
		RS_FOR_CHILDREN (child, &tree, root)
			n_children++;
		expect_int(n_children, width + shift);
		rs_tree_clear(&tree);
	}
}

int main(int argc, char **argv)
{
	static const Test tests[] = { TEST(grafted_children_are_found_once_each) };

	return RUN_TESTS(argc, argv, "call_tree", tests);
}
