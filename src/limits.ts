/** Input past one of these is refused. */
export const LIMITS = {
  recordBytes: 16 * 1024 * 1024,
  /** A Kafka record batch, once decompressed. */
  batchBytes: 64 * 1024 * 1024,
  /** Of one Kafka message. */
  headers: 10_000,
  /** Levels of lists and objects in one record. */
  nesting: 100,
  /** A line this long ends the reading of its file. A shorter one past `recordBytes` is only skipped. */
  skippedLineBytes: 256 * 1024 * 1024,
  /** How many times its own size a gzip file may expand to, once it has given twice `recordBytes`. */
  gzipRatio: 500,
  /** A Parquet row group once decoded, or a NumPy array that is stored column by column. */
  blockBytes: 1024 * 1024 * 1024,
  /** A Parquet page, once decompressed. */
  pageBytes: 128 * 1024 * 1024,
  /** Labels with a time in a file of labels, which are sorted in memory. */
  timedLabels: 5_000_000,
  classes: 100_000,
  /** Of one label under `multi-label`. */
  trueTags: 1000,
  trueTagCharacters: 50_000,
  /** Characters in an id, or in the name of a model, group or class. */
  nameLength: 1024,
  models: 1000,
  /** Windows of one model, with `by`. */
  windowsPerModel: 10_000,
  window: 10_000_000,
  alphas: 16,
  smallestSampleRate: 1e-5,
} as const;
