/* OLD */
#define copy_machine_id(result) ((void)0)
