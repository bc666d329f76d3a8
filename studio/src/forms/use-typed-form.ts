import { useDebounced } from '../ui/use-debounced.ts'

const KEYSTROKE_MILLISECONDS = 100

/** An open form as it stood at the last pause in the typing, for the canvas and the checks to follow. */
export function useTypedForm<Form extends { readonly id: string }>(form: Form | undefined): Form | undefined {
  const paused = useDebounced(form, KEYSTROKE_MILLISECONDS)
  return paused?.id === form?.id ? paused : undefined
}
