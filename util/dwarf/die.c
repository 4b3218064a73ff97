#include "util/dwarf/die.h"

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? fallback : number;
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;
	return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) && flag;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *die_linkage_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die *die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;
	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target);
}

const char *die_declaring_file(Dwarf_Die *die)
{
	/* dwarf_decl_file() takes file 0 for none, though DWARF 5 gives that number to the unit's own file. */
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Files *files;
	size_t count;
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Die last = *die, next;
	Dwarf_Attribute link;
	for (int i = 0; i < DIE_MAX_DEPTH && dwarf_formref_die(dwarf_attr(&last, DW_AT_abstract_origin, &link), &next);
	     i++)
		last = next;
	return last;
}
