/** What a run reports while it works. One stream of these feeds the terminal, the run record and the server. */
export type RunEvent =
  | { readonly kind: 'progress'; readonly fraction: number }
  /** Something that the run did, or that the user should know. */
  | { readonly kind: 'notice'; readonly level: 'info' | 'warning'; readonly message: string }
  /** What a user's own code printed. */
  | { readonly kind: 'log'; readonly text: string }
