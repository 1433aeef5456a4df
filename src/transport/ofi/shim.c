/* libfabric's calls are inline functions of its headers. This gives them symbols; library.rs declares them. */
#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_ext.h>
#include <rdma/fi_rma.h>

#define API FI_VERSION(1, 13)
#define TRY(call) if ((code = (call))) return code

static struct {
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_open) *open;
    __typeof__(fi_strerror) *strerror;
} lib;

static struct fi_info *info;
static struct fid_fabric *fabric;
static struct fid_domain *domain;
static struct fid_av *av;
static struct fid_cq *cq;
static struct fid_ep *ep;

/* Returns why it failed, or NULL. */
const char *oxofi_load(void) {
    void *handle = dlopen("libfabric.so.1", RTLD_NOW);
#define FIND(name) (*(void **)&lib.name = dlsym(handle, "fi_" #name))
    return handle && FIND(getinfo) && FIND(dupinfo) && FIND(fabric) && FIND(open) && FIND(strerror) ? NULL : dlerror();
}

const char *oxofi_describe(int code) { return lib.strerror(code); }

static int monitor_start(struct fid_mem_monitor *self) { return (void)self, 0; }
static void monitor_stop(struct fid_mem_monitor *self) { (void)self; }
static void monitor_unsubscribe(struct fid_mem_monitor *self, const void *at, size_t len) { (void)self, (void)at, (void)len; }
static struct fi_ops_mem_monitor monitor_ops = {sizeof monitor_ops, monitor_start, monitor_stop, NULL, monitor_unsubscribe, NULL};
static struct fid_mem_monitor monitor = {.fid.fclass = FI_CLASS_MEM_MONITOR, .export_ops = &monitor_ops};

int oxofi_import_monitor(__typeof__(monitor_ops.subscribe) subscribe, __typeof__(monitor_ops.valid) valid) {
    struct fid *cache;
    int code;
    monitor_ops.subscribe = subscribe, monitor_ops.valid = valid;
    TRY(lib.open(API, "mr_cache", NULL, 0, 0, &cache, NULL));
    code = fi_import_fid(cache, &monitor.fid, 0);
    fi_close(cache);
    return code;
}

void oxofi_notify(const void *start, size_t len) { monitor.import_ops->notify(&monitor, start, len); }

/* The first of the providers that give what we need, or NULL. The list is kept for good. */
struct fi_info *oxofi_offers(bool rma) {
    struct fi_info *hints = lib.dupinfo(NULL), *first = NULL;
    if (!hints) return NULL;
    hints->caps = FI_MSG | (rma ? FI_RMA : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->cq_data_size = rma ? 4 : 0;
    hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return lib.getinfo(API, NULL, NULL, 0, hints, &first) ? NULL : first;
}

struct facts {
    struct fi_info *next;
    const char *provider;
    size_t longest, key_bytes;
    bool rma, registers_local, virtual_addresses;
};

struct facts oxofi_facts(struct fi_info *offer) {
    int mode = offer->domain_attr->mr_mode;
    return (struct facts){offer->next, offer->fabric_attr->prov_name, offer->ep_attr->max_msg_size,
                          offer->domain_attr->mr_key_size, offer->caps & FI_RMA, mode & FI_MR_LOCAL, mode & FI_MR_VIRT_ADDR};
}

int oxofi_open(struct fi_info *offer, void *address, size_t *address_len) {
    int code;
    info = offer;
    TRY(lib.fabric(info->fabric_attr, &fabric, NULL));
    TRY(fi_domain(fabric, info, &domain, NULL));
    TRY(fi_av_open(domain, &(struct fi_av_attr){.type = info->domain_attr->av_type}, &av, NULL));
    TRY(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_DATA, .wait_obj = FI_WAIT_NONE}, &cq, NULL));
    TRY(fi_endpoint(domain, info, &ep, NULL));
    TRY(fi_ep_bind(ep, &av->fid, 0));
    TRY(fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | FI_RECV));
    TRY(fi_enable(ep));
    return fi_getname(&ep->fid, address, address_len);
}

/* What still has registrations refuses to close, and ends with the process. */
void oxofi_close(void) {
    struct fid *parts[] = {(void *)ep, (void *)cq, (void *)av, (void *)domain, (void *)fabric};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i]) fi_close(parts[i]);
    ep = NULL, cq = NULL, av = NULL, domain = NULL, fabric = NULL;
}

int oxofi_insert(const void *address, fi_addr_t *peer) {
    int count = fi_av_insert(av, address, 1, peer, 0, NULL);
    return count == 1 ? 0 : count < 0 ? count : -FI_EINVAL;
}

struct registration {
    struct fid_mr *region;
    void *descriptor;
    uint64_t key;
};

/* `uses`: 1 to be read here, 2 to be written here, 4 to be read by peers, 8 to be written by them. */
int oxofi_register(void *start, size_t len, int uses, struct registration *made) {
    uint64_t access = (uses & 1 ? FI_SEND | FI_WRITE : 0) | (uses & 2 ? FI_RECV | FI_READ : 0) |
                      (uses & 4 ? FI_REMOTE_READ : 0) | (uses & 8 ? FI_REMOTE_WRITE : 0);
    int code;
    TRY(fi_mr_reg(domain, start, len, access, 0, made->key, 0, &made->region, NULL));
    if (info->domain_attr->mr_mode & FI_MR_ENDPOINT && ((code = fi_mr_bind(made->region, &ep->fid, 0)) || (code = fi_mr_enable(made->region))))
        return fi_close(&made->region->fid), code;
    made->descriptor = fi_mr_desc(made->region), made->key = fi_mr_key(made->region);
    return 0;
}

void oxofi_deregister(struct fid_mr *region) { fi_close(&region->fid); }

enum verb { RECEIVE, SEND, SEND_SURELY, WRITE_SURELY, WRITE_AND_TELL, READ };

struct order {
    struct fi_context2 context;
    enum verb verb;
    struct iovec local;
    void *descriptor;
    fi_addr_t peer;
    uint64_t remote, key, data;
};

ssize_t oxofi_post(struct order *o) {
    struct fi_rma_iov there = {o->remote, o->local.iov_len, o->key};
    struct fi_msg message = {&o->local, &o->descriptor, 1, o->peer, o, 0};
    struct fi_msg_rma access = {&o->local, &o->descriptor, 1, o->peer, &there, 1, o, o->data};
    switch (o->verb) {
    case RECEIVE: return fi_recv(ep, o->local.iov_base, o->local.iov_len, o->descriptor, FI_ADDR_UNSPEC, o);
    case SEND: return fi_send(ep, o->local.iov_base, o->local.iov_len, o->descriptor, o->peer, o);
    case SEND_SURELY: return fi_sendmsg(ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
    case WRITE_SURELY: return fi_writemsg(ep, &access, FI_COMPLETION | FI_DELIVERY_COMPLETE);
    case WRITE_AND_TELL: return fi_writemsg(ep, &access, FI_COMPLETION | FI_REMOTE_CQ_DATA);
    default: return fi_readmsg(ep, &access, FI_COMPLETION);
    }
}

/* `order` is NULL for a peer's write, which brings `data`. */
struct completion {
    struct order *order;
    size_t len;
    uint64_t data;
    int error;
};

ssize_t oxofi_reap(struct completion *done, size_t most) {
    struct fi_cq_data_entry entries[most];
    struct fi_cq_err_entry failure = {0};
    ssize_t count = fi_cq_read(cq, entries, most);
    for (ssize_t i = 0; i < count; i++)
        done[i] = (struct completion){entries[i].flags & FI_REMOTE_WRITE ? NULL : entries[i].op_context, entries[i].len, entries[i].data, 0};
    if (count == -FI_EAVAIL && (count = fi_cq_readerr(cq, &failure, 0)) == 1)
        *done = (struct completion){failure.flags & FI_REMOTE_WRITE ? NULL : failure.op_context, 0, 0, failure.err ? failure.err : FI_EOTHER};
    return count == -FI_EAGAIN ? 0 : count;
}
