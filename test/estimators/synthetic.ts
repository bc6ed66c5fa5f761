import seedrandom from 'seedrandom';

export const normal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

export function softmax(logits) {
  const powers = logits.map(Math.exp);
  const total = powers.reduce((sum, power) => sum + power);
  return powers.map((power) => power / total);
}

/** A well calibrated model's rows, each with a label drawn from it. */
export function calibratedRows(seed, rowCount, classCount, spread = 2) {
  const random = seedrandom(`${seed}`);
  const probs = Array.from({ length: rowCount }, () =>
    softmax(Array.from({ length: classCount }, () => spread * normal(random))),
  );
  const y = probs.map((row) => {
    let left = random();
    let column = 0;
    while (column < classCount - 1 && left >= row[column]) left -= row[column++];
    return column;
  });
  return { probs, y };
}

/** Overlapping clouds of points, one for each class. */
export function clouds(seed, rowCount, classes) {
  const random = seedrandom(`${seed}`);
  const columns = Array.from({ length: rowCount }, () => Math.floor(random() * classes.length));
  return {
    X: columns.map((column) => [column + normal(random), normal(random)]),
    y: columns.map((column) => classes[column]),
  };
}

/** A small model that really learns. It has a column only for the classes that it was trained on. */
export class NearestCentre {
  trainedOn = [];
  private centres = [];

  fit(X, y) {
    this.trainedOn = X;
    this.centres = [...new Set(y)]
      .sort((a, b) => (a < b ? -1 : 1))
      .map((label) => X.filter((_, row) => y[row] === label))
      .map((members) => members.reduce((sum, [x]) => sum + x, 0) / members.length);
  }

  predictProba(X) {
    return X.map(([x]) => softmax(this.centres.map((centre) => -((x - centre) ** 2) / 2)));
  }
}

export const columnsIn = (set) => [...set.keys()].filter((column) => set[column]);
