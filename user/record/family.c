#include "record/family.h"

#define LIST_FAMILY(name) &name##_recorder,
const struct record_family *const record_families[] = { RECORD_FAMILIES(LIST_FAMILY) NULL };

const struct feature *feature__at(size_t index)
{
	for_each_record_family(family) {
		for (const struct feature *const *own = family->features; own && *own; own++) {
			if (!index--)
				return *own;
		}
	}
	return NULL;
}

const struct record_family *feature__family(const struct feature *feature)
{
	for_each_record_family(family) {
		for (const struct feature *const *own = family->features; own && *own; own++) {
			if (*own == feature)
				return family;
		}
	}
	return NULL;
}

int add_names_of_families(struct names *names)
{
	int err = 0;

	for_each_record_family(family) {
		if (!err && family->add_names)
			err = family->add_names(names);
	}
	return err;
}
