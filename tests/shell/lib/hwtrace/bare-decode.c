/*
 * bare-decode ROUNDS [PROGRAM ADDRESS TRACE]...: has OpenCSD decode each raw ETMv4 trace that many times, over the
 * program's file laid at the address, and only counts the results. No reader of those traces can take less CPU time.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	LARGEST_FILE = 1 << 24
};

static uint8_t *read_file(const char *path, uint32_t *size)
{
	uint8_t *bytes = malloc(LARGEST_FILE);
	FILE *file = fopen(path, "rb");
	if (!bytes || !file) {
		perror(path);
		exit(1);
	}
	*size = fread(bytes, 1, LARGEST_FILE, file);
	fclose(file);
	return bytes;
}

static ocsd_datapath_resp_t count(const void *context, const ocsd_trc_index_t index, const uint8_t id,
				  const ocsd_generic_trace_elem *element)
{
	*(unsigned long *)context += element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE;
	return OCSD_RESP_CONT;
}

int main(int argc, char **argv)
{
	const ocsd_etmv4_cfg unit = { .reg_idr0 = 0x28000ea1,
				      .reg_idr1 = 0x4100f421,
				      .reg_idr2 = 0x20001088,
				      .reg_configr = 0x8080,
				      .reg_traceidr = 0x10,
				      .arch_ver = ARCH_AA64,
				      .core_prof = profile_CortexA };
	unsigned long ranges = 0;
	for (char **given = argv + 2; given + 3 <= argv + argc; given += 3) {
		uint32_t program_size, trace_size, used;
		uint8_t *program = read_file(given[0], &program_size), *trace = read_file(given[2], &trace_size), id;
		dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
		ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER, &unit, &id);
		ocsd_dt_set_gen_elem_outfn(tree, count, &ranges);
		ocsd_dt_add_buffer_mem_acc(tree, strtoull(given[1], NULL, 0), OCSD_MEM_SPACE_ANY, program,
					   program_size);
		for (long round = strtol(argv[1], NULL, 0); round > 0; round--)
			ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, trace_size, trace, &used);
		ocsd_destroy_dcd_tree(tree);
		free(program);
		free(trace);
	}
	printf("%lu ranges\n", ranges);
	return !ranges;
}
