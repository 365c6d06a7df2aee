// A JVMTI agent that shares no code with jscript, for seeing what jscript leaves behind.
// At each SIGQUIT it collects garbage and writes, to the file that its option names, the bytes that
// malloc has handed out, and then a line for each linked class: its bytes of code and its signature.

#include <jvmti.h>
#include <malloc.h>
#include <stdio.h>

static char report[FILENAME_MAX];
static char draft[FILENAME_MAX];

static void release(jvmtiEnv *tool, void *memory) { (*tool)->Deallocate(tool, memory); }

static void describe(jvmtiEnv *tool, jclass class, FILE *out) {
    jint count = 0;
    jmethodID *methods = NULL;
    if ((*tool)->GetClassMethods(tool, class, &count, &methods) != JVMTI_ERROR_NONE) {
        return;
    }
    long total = 0;
    for (jint at = 0; at < count; at++) {
        jint length = 0;
        unsigned char *code = NULL;
        if ((*tool)->GetBytecodes(tool, methods[at], &length, &code) == JVMTI_ERROR_NONE) {
            total += length;
            release(tool, code);
        }
    }
    char *signature = NULL;
    (*tool)->GetClassSignature(tool, class, &signature, NULL);
    (void)fprintf(out, "%ld %s\n", total, signature);
    release(tool, signature);
    release(tool, methods);
}

static void JNICALL write_report(jvmtiEnv *tool) {
    (*tool)->ForceGarbageCollection(tool);
    FILE *out = fopen(draft, "w");
    if (out == NULL) {
        return;
    }
    struct mallinfo2 heap = mallinfo2();
    (void)fprintf(out, "%zu\n", heap.uordblks + heap.hblkhd);
    jint count = 0;
    jclass *classes = NULL;
    (*tool)->GetLoadedClasses(tool, &count, &classes);
    for (jint at = 0; at < count; at++) {
        describe(tool, classes[at], out);
    }
    release(tool, classes);
    (void)fclose(out);
    (void)rename(draft, report);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    (void)snprintf(report, sizeof report, "%s", options);
    (void)snprintf(draft, sizeof draft, "%s.draft", options);
    jvmtiEnv *tool = NULL;
    jvmtiCapabilities capabilities = {.can_get_bytecodes = 1};
    jvmtiEventCallbacks callbacks = {.DataDumpRequest = write_report};
    return (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2) ||
           (*tool)->AddCapabilities(tool, &capabilities) ||
           (*tool)->SetEventCallbacks(tool, &callbacks, sizeof callbacks) ||
           (*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, JVMTI_EVENT_DATA_DUMP_REQUEST, NULL);
}
