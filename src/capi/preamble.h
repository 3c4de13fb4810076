
// Rules for every call
//
// Status.    A call that can fail returns FERRO_OK or a FERRO_ERROR_* code, and ferro_last_error() has the message.
//            A failed call changes no handle and writes no result. No call throws or prints, and bad input
//            never aborts. A lack of memory is an error too, but for the few cases in docs/training.md.
// Pointers.  A handle is live or NULL. An array has the length given with it, and may be NULL if that is 0. A string
//            is UTF-8 and ends in NUL. NULL where it is not allowed is an error.
// Ownership. Arguments are borrowed for the call only, but for the memory behind a matrix view and the user data of a
//            callback that a handle keeps. Each handle that a call gives you is freed with its _free function, in any
//            order. Those accept NULL.
// Buffers.   A result of unknown length goes to (out, capacity, needed). Unless `needed` is NULL, it receives the
//            length, in elements and with a string's NUL, even if the buffer is too small. Pass NULL and 0 to ask for
//            just that.
// Threads.   Any number of threads may use a handle through const pointers. A call that takes it non-const must have
//            it to itself. A forked child may go on using the handles that it inherits.
// Params.    `key=value` pairs separated by spaces; NULL is the same as "". docs/parameters.md lists the keys.

#define FERRO_VERSION_MAJOR @MAJOR@
#define FERRO_VERSION_MINOR @MINOR@
#define FERRO_VERSION_PATCH @PATCH@

// Stands for the training set where the number of a validation set is asked for.
#define FERRO_TRAINING_SET SIZE_MAX

// A dense or sparse matrix, which never changes. Datasets and scoring take one of scalars, in any format.
typedef struct FerroMatrix FerroMatrix;
// Named columns of numbers or categories, as a data frame has.
typedef struct FerroFrame FerroFrame;
// The structures of the Arrow C data and stream interfaces, which your Arrow library defines.
typedef struct ArrowSchema FerroArrowSchema;
typedef struct ArrowArray FerroArrowArray;
typedef struct ArrowArrayStream FerroArrowStream;
// Binned rows with their labels, to train or validate on.
typedef struct FerroDataset FerroDataset;
// A dataset that is being made from batches of rows.
typedef struct FerroDatasetBuilder FerroDatasetBuilder;
// Where a worker waits for its neighbour to connect.
typedef struct FerroListener FerroListener;
// One worker's end of a group that trains one model together.
typedef struct FerroGroup FerroGroup;
// A training run.
typedef struct FerroBooster FerroBooster;
// Stops training from any thread.
typedef struct FerroCancelToken FerroCancelToken;
// All that a booster needs, besides its data, to go on as if it had never stopped.
typedef struct FerroCheckpoint FerroCheckpoint;
// A booster for each fold of a dataset, trained in step.
typedef struct FerroCrossValidation FerroCrossValidation;
// A trained model, which never changes.
typedef struct FerroModel FerroModel;
// The bins of one feature.
typedef struct FerroBinMapper FerroBinMapper;
// A bin column that is being filled.
typedef struct FerroBinColumnBuilder FerroBinColumnBuilder;
// One bin for each row.
typedef struct FerroBinColumn FerroBinColumn;
// The rows of a bin column, in order, as one feature sees them.
typedef struct FerroBinIterator FerroBinIterator;
// The rows of a bin column that are outside its default bin, grouped by tree node.
typedef struct FerroOrderedBins FerroOrderedBins;
// The sums of gradients, hessians and rows in each bin of a column.
typedef struct FerroHistogram FerroHistogram;
// The rows of one page of a dataset, grouped by tree node.
typedef struct FerroPartitioner FerroPartitioner;
// One query's documents, ranked by score.
typedef struct FerroQuery FerroQuery;
// A node for graphs. Several handles and graphs may share one, and a change through any of them changes it for all.
typedef struct FerroModule FerroModule;
// Modules joined by edges.
typedef struct FerroGraph FerroGraph;
// The training of a graph on some data.
typedef struct FerroGraphTrainer FerroGraphTrainer;
