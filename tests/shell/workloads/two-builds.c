/* With -DLATER, every function moves, one goes, one comes, and one gets the name that a compiler gives its copies. */
#ifdef LATER
void fresh(void)
{
}

void steady(void) __asm__("steady.isra.0");
#else
void gone(void)
{
}
#endif

void steady(void)
{
}

void slower(void)
{
}

void faster(void)
{
}

int main(void)
{
	return 0;
}
