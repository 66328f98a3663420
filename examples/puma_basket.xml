<!-- The scene of puma_basket.yaml: a light ball, a draught, and a mark on the floor. -->
<mujoco>
  <option density="1.2" wind="0 -1 0"/>
  <worldbody>
    <geom name="floor" type="plane" size="1.2 0.6 1" pos="0.7 0 0" rgba="0.8 0.8 0.8 1"/>
    <geom name="basket" type="cylinder" size="0.05 0.001" pos="1.45 0 0" rgba="0.2 0.6 0.3 1"/>
    <body name="ball">
      <geom size="0.02" mass="0.005" rgba="1 0.5 0.1 1"/>
    </body>
  </worldbody>
</mujoco>
