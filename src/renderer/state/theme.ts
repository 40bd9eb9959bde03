import { create } from 'zustand'
import { useService } from './service.ts'

const THEME_KEY = 'sluice.theme'

export const useTheme = create(() => ({ dark: false }))

export function syncTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)')
  const apply = () => {
    // The last choice is kept here too, so that the first paint need not wait for the service.
    const theme = useService.getState().settings?.theme ?? localStorage.getItem(THEME_KEY) ?? 'system'
    localStorage.setItem(THEME_KEY, theme)
    const dark = theme === 'system' ? system.matches : theme === 'dark'
    document.documentElement.dataset.theme = dark ? 'dark' : 'light'
    useTheme.setState({ dark })
  }
  system.addEventListener('change', apply)
  useService.subscribe(apply)
  apply()
}
