import { create } from 'zustand'
import { persist } from 'zustand/middleware'

export type Theme = 'system' | 'light' | 'dark'

interface Preferences {
  theme: Theme
  dockHeight: number
  isDockOpen: boolean
  isDslOpen: boolean
  showsMinimap: boolean
}

const DEFAULTS: Preferences = {
  theme: 'system',
  dockHeight: 248,
  isDockOpen: true,
  isDslOpen: false,
  showsMinimap: true,
}

/** How this browser likes Studio laid out. Nothing here belongs to a project. */
export const usePreferences = create(persist(() => DEFAULTS, { name: 'hydra-studio', version: 1 }))
export const prefer = usePreferences.setState

export function followTheme(): void {
  const apply = ({ theme }: Preferences): void => {
    document.documentElement.dataset.theme = theme
  }
  apply(usePreferences.getState())
  usePreferences.subscribe(apply)
}
