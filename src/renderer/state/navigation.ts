import { flushSync } from 'react-dom'
import { create } from 'zustand'

export type ScreenId =
  | 'traffic'
  | 'replay'
  | 'problems'
  | 'approvals'
  | 'servers'
  | 'policies'
  | 'mocks'
  | 'routes'
  | 'gateway'
  | 'connect'
  | 'settings'
type Overlay = 'palette' | 'shortcuts'

export const useNavigation = create<{ screen: ScreenId; overlay: Overlay | null }>(() => ({
  screen: 'traffic',
  overlay: null,
}))

/** The screen is in the document when this returns, so that the caller can move the focus into it. */
export const showScreen = (screen: ScreenId) => flushSync(() => useNavigation.setState({ screen }))

export const showOverlay = (overlay: Overlay | null) => useNavigation.setState({ overlay })
