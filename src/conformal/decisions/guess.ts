/** A row's highest probability, and the column that has it. Undefined for a tie, as class order never matters. */
export interface Guess {
  confidence: number;
  column: number | undefined;
}

export function guessOf(row: Float64Array): Guess {
  const guess: Guess = { confidence: row[0], column: 0 };
  for (let column = 1; column < row.length; column++) {
    if (row[column] < guess.confidence) continue;
    guess.column = row[column] > guess.confidence ? column : undefined;
    guess.confidence = row[column];
  }
  return guess;
}

export function checked(
  { confidence, column }: Guess,
  trueColumn: number,
): { confidence: number; isGuessRight: boolean } {
  return { confidence, isGuessRight: column === trueColumn };
}
