
// Rules for every call
//
// Status.    A call that can fail returns FERRO_OK or a FERRO_ERROR_* code, and ferro_last_error() has the message.
//            A failed call changes no handle and writes no result. No call aborts, throws or prints.
// Pointers.  A handle is live or NULL. An array has the length given with it, and may be NULL if that is 0. A string
//            is UTF-8 and ends in NUL. NULL where it is not allowed is an error.
// Ownership. Arguments are borrowed for the call only; the one exception is the memory behind a matrix view. Each
//            handle that a call gives you is freed with its _free function, in any order. Those accept NULL.
// Buffers.   A result of unknown length goes to (out, capacity, needed). Unless `needed` is NULL, it receives the
//            length, in elements and with a string's NUL, even if the buffer is too small. Pass NULL and 0 to ask for
//            just that.
// Threads.   Any number of threads may use a handle through const pointers. A call that takes it non-const must have
//            it to itself. A forked child may go on using the handles that it inherits.
// Params.    `key=value` pairs separated by spaces; NULL is the same as "". docs/parameters.md lists the keys.

#define FERRO_VERSION_MAJOR @MAJOR@
#define FERRO_VERSION_MINOR @MINOR@
#define FERRO_VERSION_PATCH @PATCH@

// A table of feature values, dense or sparse.
typedef struct FerroMatrix FerroMatrix;
// Binned rows with their labels, to train or validate on.
typedef struct FerroDataset FerroDataset;
// A training run.
typedef struct FerroBooster FerroBooster;
// A trained model, which never changes.
typedef struct FerroModel FerroModel;
// The bins of one feature.
typedef struct FerroBinMapper FerroBinMapper;
// A bin column that is being filled.
typedef struct FerroBinColumnBuilder FerroBinColumnBuilder;
// One bin for each row.
typedef struct FerroBinColumn FerroBinColumn;
// The sums of gradients, hessians and rows in each bin of a column.
typedef struct FerroHistogram FerroHistogram;
// The rows of one page of a dataset, grouped by tree node.
typedef struct FerroPartitioner FerroPartitioner;
// One query's documents, ranked by score.
typedef struct FerroQuery FerroQuery;
