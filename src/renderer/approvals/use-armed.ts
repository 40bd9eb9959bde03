import { useEffect, useRef, useState, type KeyboardEvent, type MouseEvent, type PointerEvent } from 'react'

/** Longer than a double click, and than it takes to notice that something else is under the pointer. */
const SETTLE_MS = 600

/**
 * Keeps input that was meant for something else from the buttons inside the element that gets `guard`. They rest
 * for a moment after they appear and after the window comes to the front.
 */
export function useArmed() {
  const [armed, setArmed] = useState(false)
  const wasArmedAtPress = useRef(false)

  useEffect(() => {
    let timer: number | undefined
    const settle = () => {
      clearTimeout(timer)
      timer = setTimeout(() => setArmed(true), SETTLE_MS)
    }
    const onFocus = () => {
      setArmed(false)
      settle()
    }
    settle()
    addEventListener('focus', onFocus)
    return () => {
      clearTimeout(timer)
      removeEventListener('focus', onFocus)
    }
  }, [])

  const guard = {
    onPointerDownCapture: (event: PointerEvent) => {
      wasArmedAtPress.current = armed
      if (!armed) event.preventDefault()
    },
    // `detail` counts the clicks of a series, and is 0 for a key.
    onClickCapture: (event: MouseEvent) => {
      if (!armed || event.detail > 1 || (event.detail === 1 && !wasArmedAtPress.current))
        event.stopPropagation()
    },
    onKeyDownCapture: (event: KeyboardEvent) => {
      if (event.repeat && (event.key === 'Enter' || event.key === ' ')) event.preventDefault()
    },
    // A click leaves no focus behind, so that a later Space or Enter presses nothing.
    onMouseDown: (event: MouseEvent) => event.preventDefault(),
  }
  return { armed, guard }
}
