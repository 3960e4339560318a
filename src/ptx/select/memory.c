// Loads, stores, fences and cache hints.
#include "ptx/select/selection.h"

#define SIZED_TYPES \
    (ANY_TYPE & \
     ~(TYPE_SET(PRED) | TYPE_SET(B1) | TYPE_SET(U2) | TYPE_SET(S2) | TYPE_SET(U4) | TYPE_SET(S4)))

struct uop *emit_access(struct selection *s, enum opcode opcode, struct address address,
                        const operand *words, unsigned bytes) {
    operand sources[2 + MAX_PACKED_WORDS] = {address.low, address.high};
    unsigned count = (unsigned)MIN(divide_up(bytes, 4), MAX_PACKED_WORDS);
    unsigned stored = opcode == UOP_STORE ? count : 0;
    for (unsigned index = 0; index < stored; index++)
        sources[2 + index] = words[index];
    struct uop *op = emit(s, opcode, (struct operand_list){words, count - stored},
                          (struct operand_list){sources, 2 + stored});
    op->mode = address.space;
    op->offset = address.offset;
    op->target = bytes;
    return op;
}

static void emit_fence(struct selection *s, uint16_t flags) {
    emit(s, UOP_FENCE, NO_OPERANDS, NO_OPERANDS)->flags = flags;
}

// A cluster is one block.
static uint16_t take_scope(struct selection *s) {
    int scope = take_choice(s, "cta|cluster|gpu|sys|gl");
    return scope == 0 || scope == 1 ? 0
                                    : ACCESS_WIDE_SCOPE | (scope == 3 ? ACCESS_SYSTEM_SCOPE : 0);
}

uint16_t take_ordering(struct selection *s, bool always_strong) {
    enum { WEAK, VOLATILE, RELAXED, ACQUIRE, RELEASE, ACQUIRE_RELEASE };
    take_modifier(s, "mmio");
    int order = take_choice(s, "weak|volatile|relaxed|acquire|release|acq_rel");
    if (order <= WEAK && !always_strong)
        return 0;
    uint16_t scope = take_scope(s);
    if (order >= RELEASE)
        emit_fence(s, scope);
    bool acquires = order == ACQUIRE || order == ACQUIRE_RELEASE;
    return ACCESS_STRONG | scope | (acquires ? ACCESS_ACQUIRE : 0);
}

void take_cache_hints(struct selection *s, unsigned policy_index) {
    take_choice(s, "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|"
                   "L1::no_allocate");
    take_choice(s, "L2::evict_normal|L2::evict_first|L2::evict_last");
    take_choice(s, "L2::64B|L2::128B|L2::256B");
    if (take_modifier(s, "L2::cache_hint"))
        source_at(s, policy_index, PTX_B64);
}

// What ld and st have in common.
struct access {
    enum ptx_type type;
    unsigned length, bytes;
    uint16_t flags;
    const struct symbol *parameter; // if it is one that lives in registers
    uint64_t parameter_offset;
    struct address address;
    bool bytewise; // a member of a packed parameter, which need not be aligned
};

static void locate_parameter(struct selection *s, struct access *access,
                             const struct ptx_operand *where) {
    const struct ptx_operand *base = where->kind == PTX_ADDRESS ? where->items : where;
    const struct symbol *symbol = base->kind == PTX_SYMBOL ? base->symbol : NULL;
    uint64_t offset = base->integer + (base == where ? 0 : where->integer);
    if (symbol && symbol->kind == SYMBOL_PARAMETER && !symbol->address_taken) {
        access->parameter = symbol;
        access->parameter_offset = offset;
        access->bytewise = offset % MIN(access->bytes, 4);
        return;
    }
    bool of_kernel = symbol ? symbol->kind != SYMBOL_PARAMETER : s->function->routine->is_kernel;
    access->address = read_address(s, where, of_kernel ? SPACE_PARAMETER : SPACE_LOCAL);
    if (symbol)
        access->bytewise =
            (of_kernel ? symbol->location + offset : symbol->alignment | offset) % access->bytes;
}

static struct access byte_of(struct access access, unsigned index) {
    access.address.offset += (int32_t)index;
    return (struct access){.type = PTX_B32,
                           .length = 1,
                           .bytes = 1,
                           .parameter = access.parameter,
                           .parameter_offset = access.parameter_offset + index,
                           .address = access.address};
}

static void load_words(struct selection *s, struct access access, const operand *words) {
    if (access.parameter)
        load_parameter(s, access.parameter, access.parameter_offset, words, access.bytes,
                       access.length == 1 ? access.type : PTX_B32);
    else
        emit_access(s, UOP_LOAD, access.address, words, access.bytes)->flags = access.flags;
}

static void store_words(struct selection *s, struct access access, const operand *words) {
    if (access.parameter)
        store_parameter(s, access.parameter, access.parameter_offset, words, access.bytes);
    else
        emit_access(s, UOP_STORE, access.address, words, access.bytes)->flags = access.flags;
}

static void load_bytewise(struct selection *s, struct access access, const operand *words) {
    for (unsigned first = 0; first < access.bytes; first += 4) {
        operand word = literal(s, 0);
        for (unsigned index = first; index < MIN(first + 4, access.bytes); index++) {
            operand byte = temporary(s);
            load_words(s, byte_of(access, index), &byte);
            word = insert_bytes(s, word, byte, index % 4, 1);
        }
        emit_copy(s, words[first / 4],
                  emit_extension(s, word, access.length == 1 ? access.type : PTX_B32));
    }
}

static void store_bytewise(struct selection *s, struct access access, const operand *words) {
    for (unsigned index = 0; index < access.bytes; index++) {
        operand byte = emit_binary(s, UOP_SHR, words[index / 4], literal(s, index % 4 * 8));
        store_words(s, byte_of(access, index), &byte);
    }
}

static struct access take_access(struct selection *s, unsigned address_index) {
    struct access access = {.length = take_vector_length(s), .type = take_type(s, SIZED_TYPES)};
    access.bytes = access.length * ptx_types[access.type].bits / 8;
    const struct ptx_operand *where = operand_at(s, address_index);
    if (take_modifier(s, "param::entry"))
        access.address = read_address(s, where, SPACE_PARAMETER);
    else if (take_choice(s, "param|param::func") >= 0)
        locate_parameter(s, &access, where);
    else
        access.address = read_address(s, where, take_space(s));
    if (s->untaken_modifiers) {
        access.flags = take_ordering(s, false);
        take_cache_hints(s, 2);
    }
    return access;
}

void select_load(struct selection *s) {
    struct access access = take_access(s, 1);
    if (take_choice(s, "ca|cs|lu|cg|cv") >= 3)
        access.flags |= ACCESS_WIDE_SCOPE;
    if (take_modifier(s, "nc") || selected_variant(s))
        access.flags |= ACCESS_READ_ONLY;
    if (access.length == 1 && access.bytes < 4 && ptx_types[access.type].kind == KIND_SIGNED)
        access.flags |= ACCESS_SIGNED;

    const struct ptx_operand *destination = operand_at(s, 0);
    struct packed words = begin_packed_write(s, destination, access.type, access.length);
    if (rejected(s))
        return;
    (access.bytewise ? load_bytewise : load_words)(s, access, words.word);
    end_packed_write(s, destination, access.type, access.length, &words);
}

void select_store(struct selection *s) {
    if (has_modifier(s, "async") || has_modifier(s, "bulk"))
        reject(s, "thread-block clusters and bulk stores are not modelled");
    struct access access = take_access(s, 0);
    take_choice(s, "wb|cg|cs|wt");
    struct packed words = read_packed(s, operand_at(s, 1), access.type, access.length);
    if (rejected(s))
        return;
    if (access.address.space == SPACE_CONSTANT || access.address.space == SPACE_PARAMETER)
        reject(s, "constant memory and a kernel's parameters cannot be written");
    else
        (access.bytewise ? store_bytewise : store_words)(s, access, words.word);
}

void select_prefetch(struct selection *s) {
    if (has_modifier(s, "tensormap"))
        reject(s, "the tensor memory accelerator is not modelled");
    struct address address = read_address(s, operand_at(s, 0), take_space(s));
    bool to_l2 = require_choice(s, "L1|L2|L2::evict_last|L2::evict_normal") > 0;
    struct uop *op = emit_access(s, UOP_PREFETCH, address, NULL, 0);
    op->target = 1;
    op->flags = to_l2 ? ACCESS_WIDE_SCOPE : 0;
}

void select_fence(struct selection *s) {
    if (take_modifier(s, "proxy")) { // all proxies see one memory here
        require_choice(s, "alias|async|async::generic");
        take_space(s);
    }
    take_choice(s, "mbarrier_init|sync_restrict::shared::cta|sync_restrict::shared::cluster");
    take_choice(s, "sc|acq_rel|acquire|release");
    bool scoped = s->untaken_modifiers;
    emit_fence(s, (scoped ? take_scope(s) : 0) | ACCESS_ACQUIRE);
}

// The L2 has no eviction priorities, so a policy is a token that accesses ignore.
void select_createpolicy(struct selection *s) {
    take_choice(s, "fractional|range|cvt");
    take_modifier(s, "global");
    while (take_choice(s, "L2|L2::evict_last|L2::evict_normal|L2::evict_first|"
                          "L2::evict_unchanged") >= 0)
        continue;
    struct value policy = destination_at(s, 0, take_type(s, TYPE_SET(B64)));
    operand_at(s, MAX(operand_count(s), 1) - 1);
    emit_copy(s, policy.word[0], literal(s, 0));
    emit_copy(s, policy.word[1], literal(s, 0));
}

void select_line_hint(struct selection *s) {
    read_address(s, operand_at(s, 0), take_space(s));
    require_choice(s, "L2|L2::evict_normal");
    read_immediate(s, operand_at(s, 1));
}
