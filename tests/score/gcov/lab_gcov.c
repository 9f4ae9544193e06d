// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The kernel's own gcov support, as a module. Debian's kernel lacks it, and building
 * that kernel anew would take hours. It shows the counts in debugfs as usual.
 */

#include <linux/module.h>

#undef device_initcall
#define device_initcall(...)

#include "base.c"
#undef pr_fmt
#include "fs.c"
#include "gcc_4_7.c"
#include "gcc_base.c"

/* Each object file registers in a constructor, which only a kernel with KASAN runs itself. */
static int run_constructors(struct notifier_block *block, unsigned long state, void *data)
{
	const struct mod_kallsyms *symbols = rcu_access_pointer(((struct module *)data)->kallsyms);

	if (IS_ENABLED(CONFIG_CONSTRUCTORS) || state != MODULE_STATE_COMING)
		return NOTIFY_OK;
	for (unsigned int i = 0; i < symbols->num_symtab; i++)
		if (str_has_prefix(symbols->strtab + symbols->symtab[i].st_name, "_sub_I_00100_"))
			((void (*)(void))symbols->symtab[i].st_value)();
	return NOTIFY_OK;
}

static int __init lab_gcov_init(void)
{
	static struct notifier_block constructors = { .notifier_call = run_constructors };

	return gcov_init() ?: gcov_fs_init() ?: register_module_notifier(&constructors);
}
module_init(lab_gcov_init);

MODULE_DESCRIPTION("Coverage counts of modules, for a kernel that was built without them");
MODULE_LICENSE("GPL");
