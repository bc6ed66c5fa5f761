/** What is needed to judge a ticket when its label comes, however the settings have changed by then. */
export interface Recipe {
  /** The task that answered it, which alone can read its body. */
  readonly task: string;
  /** One for each answer. Empty for a ticket of format 2, which did not record them. */
  readonly alphas: readonly number[];
  /** The stored form. */
  readonly text: string;
}

export function recipeOf(task: string, alphas: readonly number[]): Recipe {
  return { task, alphas, text: JSON.stringify([task, alphas]) };
}

export function parseRecipe(text: string): Recipe {
  const [task, alphas] = JSON.parse(text);
  return { task, alphas, text };
}

/** That of a ticket which has yet to be answered. */
export const NO_RECIPE = recipeOf('', []);
